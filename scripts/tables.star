# What the scripts that read tables share; it does nothing itself.

def stem(path):
    """A file's name without its folder and its extension."""
    return path.replace("\\", "/").split("/")[-1].rsplit(".", 1)[0]

def is_workbook(path):
    """Whether a file has sheets."""
    return path.lower().endswith((".xlsx", ".xlsm"))

def read(path, named=""):
    """The table in a file. Of a file of arrays, named may mention one that belongs to it."""
    if not path:
        fail("give the table with --data FILE")
    options = {"sep": separator, "decimal": decimal, "header": {"": None, "yes": True, "no": False}[header]}
    options["sheet"] = sheet if is_workbook(path) else None
    contents = io.read(path, **{name: value for name, value in options.items() if value not in ["", None]})
    return _tabulate(contents, path, named) if type(contents) == "dict" else _as_table(contents, path)

def _as_table(contents, path):
    if type(contents) not in ["table", "array", "list"]:
        fail("%s holds a %s, and not a table" % (path, type(contents)))
    return contents if type(contents) == "table" else table(contents)

def _columns(variables, prefix=""):
    """The columns of some arrays by name: a vector's is its own, a matrix's are X(1), X(2), a struct's s.a, s.b."""
    columns = {}
    for name, value in variables.items():
        if type(value) == "dict":
            columns.update(_columns(value, prefix + name + "."))
        elif type(value) == "list":
            columns[prefix + name] = value
        elif type(value) == "array" and value.size == max(value.shape):
            columns[prefix + name] = ravel(value)
        elif type(value) == "array" and value.ndim == 2:
            columns.update({"%s%s(%d)" % (prefix, name, j + 1): value[:, j] for j in range(value.shape[1])})
    return {name: values for name, values in columns.items() if len(values) > 1}

def _tabulate(variables, path, named):
    """The table of those arrays that are as long as a named one, or else of all, if they agree."""
    columns = _columns(variables)
    mentioned = [name for name in columns if ",%s," % name.split("(")[0].lower() in ",%s," % named.lower()]
    lengths = set([len(columns[name]) for name in mentioned or columns])
    if len(lengths) != 1:
        listing = ", ".join(["%s has %d" % (name, len(values)) for name, values in columns.items()][:20])
        fail("%s has no one number of rows (%s); name the variables with --target" % (path, listing or "no arrays"))
    return table({name: values for name, values in columns.items() if len(values) in lengths})

separator = param("sep", "", "the table's separator, if it cannot be found out").replace("\\t", "\t")
decimal = param("decimal", "", "its decimal mark, likewise")
header = param("header", "", "yes or no: whether it has a header, likewise")
sheet = param("sheet", "", "the sheet of a workbook, by its name or its position from 1, if several have data")
overwrite = param("overwrite", False, "replace files that this script did not write, or that have changed since")
if header not in ["", "yes", "no"]:
    fail("--header must be yes or no, got %r" % header)

def column(rows, name):
    """A column's name as the table spells it."""
    return rows.select(name).columns[0]

def _matches(name, pattern):
    """Whether a name fits a pattern, in which * stands for any text."""
    parts = pattern.split("*")
    if not name.startswith(parts[0]):
        return False
    rest = name[len(parts[0]):]
    for part in parts[1:-1]:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part):]
    return rest.endswith(parts[-1])

def _several(rows, text):
    """The columns of a pattern or a range."""
    names, lower = rows.columns, [name.lower() for name in rows.columns]
    if "*" in text:
        found = [name for name in names if _matches(name.lower(), text.lower())]
        return found or fail("no column fits the pattern %r" % text)
    pieces = text.split(":")
    for count in range(1, len(pieces)):  # a name may have colons of its own
        first, last = ":".join(pieces[:count]).strip(), ":".join(pieces[count:]).strip()
        if first.lower() in lower or count == len(pieces) - 1:
            first, last = names.index(column(rows, first)), names.index(column(rows, last))
            return names[first:last + 1] or fail("the range %r runs backwards" % text)
    return [column(rows, text)]

def columns(rows, text):
    """The columns in a list such as "a,b". A name may have commas of its own, and X stands for X(1), X(2), ...

    Where no column has such a name, p1:p200 is a range of columns, and p_* a pattern.
    """
    known = {}
    for name in rows.columns:
        if name.endswith(")") and name[:-1].rpartition("(")[2].isdigit():
            known.setdefault(name.rpartition("(")[0].lower(), []).append(name)
    known.update({name.lower(): [] for name in rows.columns})
    pieces, found = text.split(","), []
    while pieces:
        fits = [n for n in range(1, len(pieces) + 1) if ",".join(pieces[:n]).strip().lower() in known]
        count = max(fits + [1])
        name, pieces = ",".join(pieces[:count]).strip(), pieces[count:]
        if name:
            found += known.get(name.lower()) or ([column(rows, name)] if name.lower() in known else _several(rows, name))
    return found

def listed(names):
    """Some names with commas between them, or the ends of many."""
    return ", ".join(names) if len(names) <= 12 else "%s ... %s (%d columns)" % (names[0], names[-1], len(names))

def literal(name):
    """A name as a chart's label, in which it stays text."""
    return name.replace("$", r"\$")

def lines(rows):
    """Says where some rows are in their file."""
    if rows.lines == None:
        return "%d rows" % len(rows)
    more = " and %d more" % (len(rows) - 20) if len(rows) > 20 else ""
    return ("line " if len(rows) == 1 else "lines ") + ", ".join([str(n) for n in rows.lines[:20]]) + more

def _filled(values):
    """Which cells of a column have a finite number, or any text."""
    return array([cell.strip() != "" for cell in values]) if type(values) == "list" else isfinite(values)

def is_complete(rows):
    """For each row, whether none of its cells is empty or a number that is not finite."""
    mask = ones(len(rows)) > 0
    for name in rows.columns:
        mask = mask & _filled(rows[name])
    return mask

def complete(rows, path, fate="is left out"):
    """The rows that are complete. It reports the others."""
    if len(rows) == 0:
        fail("%s has no rows" % path)
    gaps = {}
    for name in rows.columns:
        filled = _filled(rows[name])
        if not all(filled):
            gaps.setdefault(lines(rows.select(name).filter(~filled)), []).append(name)
    for place, names in gaps.items()[:20]:
        print("%s: %s empty or not finite on %s; each such row %s" %
              (path, listed([repr(name) for name in names]) + (" is" if len(names) == 1 else " are"), place, fate))
    if len(gaps) > 20:
        print("%s: in all, %d rows have such cells" % (path, sum(~is_complete(rows))))
    kept = rows.filter(is_complete(rows))
    if len(kept) == 0:
        fail("%s has no complete row" % path)
    return kept

def split_failed(rows, inputs, outputs):
    """The points of the good runs, and those of the failed ones or None. An output that is empty in a row has failed."""
    own = set([name.lower() for name in rows.columns])
    rows = rows.filter(is_complete(rows.select(inputs)))
    good = is_complete(rows.select([name for name in outputs if name.lower() in own] or inputs))
    return rows.select(inputs).filter(good), None if all(good) else rows.select(inputs).filter(~good)

def with_outputs(rows, path, outputs_path):
    """Some rows joined with those of a file of outputs, less any that these leave incomplete, and the outputs' names."""
    outputs = read(outputs_path)
    if len(outputs) != len(rows):
        fail("%s has %d rows, but %s has %d" % (path, len(rows), outputs_path, len(outputs)))
    own = set([name.lower() for name in rows.columns])
    names = outputs.columns
    if names == ["x%d" % (k + 1) for k in range(len(names))]:  # as those of a file with no header are
        names = ["y" + name[1:] for name in names]
        outputs = outputs.assign(dict(zip(names, [outputs[name] for name in outputs.columns]))).select(names)
    for name in [name for name in names if name.lower() in own]:
        fail("%s and %s both have the column %r" % (path, outputs_path, name))
    complete(outputs, outputs_path)
    joined = rows.assign({name: outputs[name] for name in names})
    return joined.filter(is_complete(outputs)), names

def _uselessness(values, alone):
    """Why a column cannot be an input, or ""."""
    known = [cell for cell, filled in zip(values, _filled(values)) if filled]
    if len(set(known)) < 2:
        return "is %s on every line" % (repr(known[0]) if known else "empty")
    if type(values) == "list":
        return "has another name on most lines" if len(set(known)) > 0.75 * len(known) else ""
    steps = array(known[1:]) - array(known[:-1])
    counts = len(known) >= 10 and known[0] % 1 == 0 and all((steps >= 1) & (steps % 1 == 0)) and median(steps) == 1
    return "numbers the runs" if counts and not alone else ""

def useful(rows, path, wanted):
    """The columns that vary, less those that label the runs unless they are wanted. It reports the others."""
    kept = []
    for name in rows.columns:
        reason = _uselessness(rows[name], alone=len(rows.columns) == 1)
        if reason and (name not in wanted or reason.startswith("is ")):
            print("%s: column %r %s, so it is left out" % (path, name, reason))
        else:
            kept.append(name)
    if not kept:
        fail("%s has no input that varies" % path)
    return kept

def named_bounds(text):
    """Turns "a=0:1,b=normal:0:2,c=category:x:y" into the dict that bounds= takes. A name may have commas of its own."""
    bounds, entry = {}, ""
    for piece in [piece for piece in text.split(",") if piece.strip()]:
        entry += "," + piece if entry else piece
        name, _, spec = entry.rpartition("=")
        parts = [part.strip() for part in spec.split(":")]
        if name and parts[0] == "category":
            bounds[name.strip()], entry = ("category", parts[1:]), ""
        elif name and len(parts) >= 2:
            kind = [parts[0].lower()] if len(parts) > 2 or parts[0].isalpha() else []
            bounds[name.strip()], entry = tuple(kind + [float(part) for part in parts[len(kind):]]), ""
        elif ":" in piece or "=" in piece:
            break
    if entry:
        fail("each of --bounds is name=low:high, name=distribution:a:b or name=category:one:other, got %r" % entry)
    return bounds

def named_texts(text, flag):
    """Turns "a=1,b=x" into a dict of texts. A name may have commas of its own."""
    texts, entry = {}, ""
    for piece in [piece for piece in text.split(",") if piece.strip()]:
        entry += "," + piece if entry else piece
        if "=" in piece:
            name, _, value = entry.rpartition("=")
            texts[name.strip()], entry = value.strip(), ""
    return fail("each of %s is name=value, got %r" % (flag, entry)) if entry else texts

def support(bound):
    """The least and the greatest value that an entry of a model's bounds allows, unless it is a category."""
    if bound[0] in ["normal", "gumbel"]:
        return -inf, inf
    if bound[0] in ["lognormal", "weibull", "gamma"]:
        return 0, inf
    return (bound[1], bound[3]) if bound[0] == "triangular" else bound[-2:]

def _position(name, names):
    """Where a name is among some, whatever its letter case, or None."""
    same = [j for j, other in enumerate(names) if other == name.strip()]
    same = same or [j for j, other in enumerate(names) if other.lower() == name.strip().lower()]
    return same[0] if len(same) == 1 else None

def _pair(text, names):
    """The positions of the two inputs in "a:b". A name may have colons of its own."""
    pieces = text.split(":")
    for count in range(1, len(pieces)):
        i, j = _position(":".join(pieces[:count]), names), _position(":".join(pieces[count:]), names)
        if i != None and j != None and i != j:
            return i, j
    fail("--correlation has %r, which is not two of the inputs with a colon between them: %s" % (text, listed(names)))

def _correlation_of_pairs(text, names):
    matrix, given, entry = eye(len(names)), {}, ""
    for piece in [piece for piece in text.split(",") if piece.strip()]:
        entry += "," + piece if entry else piece
        if "=" in piece:
            pair, _, value = entry.rpartition("=")
            (i, j), value, entry = _pair(pair.strip(), names), float(value.strip()), ""
            if not abs(value) < 1:
                fail("a correlation is above -1 and below 1, but that of %s is %g" % (pair, value))
            if given.setdefault((min(i, j), max(i, j)), value) != value:
                fail("--correlation has two values for " + pair)
            matrix[i, j], matrix[j, i] = value, value
    if entry:
        fail("each of --correlation is name:name=number, got %r" % entry)
    return matrix

def _correlation_in_file(path, names):
    rows = _as_table(io.read(path), path)
    labels = rows[rows.columns[0]] if type(rows[rows.columns[0]]) == "list" else None
    rows = rows.drop(rows.columns[0]) if labels else rows
    if len(rows) != len(rows.columns):
        fail("a correlation matrix is square, but %s has %d rows and %d columns" % (path, len(rows), len(rows.columns)))
    places = [_position(name, names) for name in rows.columns]
    if None in places and rows.columns == ["x%d" % (k + 1) for k in range(len(rows))]:  # it has no header
        if not labels and len(rows) != len(names):
            fail("%s has no names, so it needs a row for each of the inputs: %s" % (path, listed(names)))
        places = [_position(name, names) for name in labels or names]
    row_places = [_position(name, names) for name in labels] if labels else places
    if None in places or len(set(places)) < len(places) or set(row_places) != set(places):
        fail("the rows and the columns of %s must name the same inputs, once each, among: %s" % (path, listed(names)))
    matrix, values = eye(len(names)), rows.array()
    for i, row in zip(row_places, values):
        matrix[i, places] = row
    return where(isnan(matrix), matrix.T, matrix)  # spreadsheets write one triangle

def named_correlation(text, names):
    """The matrix that correlation= takes for inputs with these names, from "a:b=0.6,a:c=-0.2" or a file; None for "".

    A file's matrix has the inputs' order, unless it names them. Pairs that are not given have no correlation.
    """
    if not text.strip():
        return None
    if "=" in text or _position(text.rpartition(":")[2], names) != None:
        return _correlation_of_pairs(text, names)
    return _correlation_in_file(text, names)
