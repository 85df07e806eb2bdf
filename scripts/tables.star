# What the scripts fit, predict and design share; it does nothing itself.

def stem(path):
    """A file's name without its folder and its extension."""
    return path.replace("\\", "/").split("/")[-1].rsplit(".", 1)[0]

def read(path):
    """The table in a file, of which a dict of vectors is one too."""
    if not path:
        fail("give the table with --data FILE")
    options = {"sep": separator, "decimal": decimal, "header": {"": None, "yes": True, "no": False}[header]}
    rows = io.read(path, **{name: value for name, value in options.items() if value not in ["", None]})
    return rows if type(rows) == "table" else table(rows)

separator = param("sep", "", "the table's separator, if it cannot be found out").replace("\\t", "\t")
decimal = param("decimal", "", "its decimal mark, likewise")
header = param("header", "", "yes or no: whether it has a header, likewise")
if header not in ["", "yes", "no"]:
    fail("--header must be yes or no, got %r" % header)

def column(rows, name):
    """A column's name as the table spells it."""
    return rows.select(name).columns[0]

def lines(rows):
    """Says where some rows are in their file."""
    if rows.lines == None:
        return "%d rows" % len(rows)
    more = " and %d more" % (len(rows) - 20) if len(rows) > 20 else ""
    return ("line " if len(rows) == 1 else "lines ") + ", ".join([str(n) for n in rows.lines[:20]]) + more

def complete(rows, path, fate="is left out"):
    """The rows in which every value is finite. It reports the others."""
    if len(rows) == 0:
        fail("%s has no rows" % path)
    finite = isfinite(rows.array())
    for j, name in enumerate(rows.columns):
        if not all(finite[:, j]):
            print("%s: %r is empty or not finite on %s; each such row %s" % (path, name, lines(rows.filter(~finite[:, j])), fate))
    if not any(all(finite, axis=1)):
        fail("%s has no complete row" % path)
    return rows.filter(all(finite, axis=1))

def named_bounds(entries):
    """Turns ["a=0:1", "b=normal:0:2"] into the dict that bounds= takes."""
    bounds = {}
    for entry in [entry for entry in entries if entry]:
        name, _, text = entry.rpartition("=")
        parts = text.split(":")
        if not name or len(parts) not in [2, 3]:
            fail("each of --bounds is name=low:high or name=distribution:a:b, got %r" % entry)
        bounds[name] = tuple(parts[:-2] + [float(part) for part in parts[-2:]])
    return bounds
