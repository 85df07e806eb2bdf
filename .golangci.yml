version: "2"
linters:
  enable: [bodyclose, copyloopvar, errorlint, intrange, lll, misspell, nilerr, noctx, nolintlint, unconvert, usetesting, wastedassign]
  settings:
    lll: {line-length: 120, tab-width: 4}
    errcheck:
      exclude-functions: [(*os.File).Close, (io/fs.File).Close, (io.Closer).Close, (io.ReadCloser).Close, fmt.Fprintf]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
