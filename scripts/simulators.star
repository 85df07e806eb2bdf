# The flags that name a simulator, for the scripts that run one; it does nothing itself.

_command = param("command", "", "the simulator and its arguments, as in './solver beam.inp'; no shell sees it")
_deck = param("deck", "", "its input files, or a case folder, with {{name}} where an input goes")
_link = param("link", "", "large files or folders that it only reads, to be linked and not copied")
_result = param("result", "", "the file in which it leaves its results; by default, what it prints")
_read = param("read", "", "the results: columns, as in lift,drag, or patterns, as in 'stress=MAX STRESS,mass=MASS'")
_parallel = param("parallel", 0, "how many runs go at once; 0 is one for each thread, and --slurm sends them to Slurm")
_timeout = param("timeout", 3600.0, "the seconds that a run may take")
_keep = param("keep", "", "which runs' folders stay: all, failed or none")
_retry = param("retry", False, "run the points again that have failed before")
_cache = param("cache", "ersatz-runs", "the folder in which runs are kept")
_check = param("check", "auto", "whether one stored run is repeated before the rest are reused: auto, always or never")

def _words(text):
    """Splits text at blanks outside quotes. Nothing else has a meaning, so a Windows path stays whole."""
    words, word, quote = [], None, ""
    for letter in (text + " ").codepoints():
        if letter == quote:
            quote = ""
        elif not quote and letter in "'\"":
            word, quote = word or "", letter
        elif quote or not letter.isspace():
            word = (word or "") + letter
            if not quote and letter in "|<>;&" and word == letter:
                fail("--command has %s, but no shell sees it; put the line in a script, and name that" % letter)
        elif word != None:
            words.append(word)
            word = None
    return fail("--command has a %s that is not closed" % quote) if quote else words

def _list(text):
    return [piece.strip() for piece in text.split(",") if piece.strip()] or None

def _outputs(text):
    """The names in "a,b", or the patterns by name in "a=A,b=B". A pattern may have commas of its own."""
    if "=" not in text:
        return _list(text)
    patterns, name = {}, ""
    for piece in text.split(","):
        start, equals, pattern = piece.partition("=")
        if equals and start.strip().replace("_", "").replace(" ", "").isalnum():
            name = start.strip()
            patterns[name] = pattern
        elif name:
            patterns[name] += "," + piece
        else:
            fail("--read is columns, as in lift,drag, or each is name=pattern, got %r" % piece)
    return patterns

def simulator(bounds):
    """The io.command that the flags describe, for a dict of bounds, or None without --command."""
    if not _command:
        if _deck or _result or _read:
            fail("--deck, --result and --read need --command, the simulator to run")
        return None
    if not bounds:
        fail("give the simulator's inputs with --bounds, as in speed=1:20,mass=0.1:10")
    return io.command(_words(_command), bounds=bounds, deck=_list(_deck), link=_list(_link), result=_result or None,
                      outputs=_outputs(_read), parallel=_parallel or None, timeout=_timeout, keep=_keep or None,
                      retry=_retry, cache=_cache, check=_check)
