version: "2"
linters:
  enable: [bodyclose, copyloopvar, errorlint, intrange, misspell, nilerr, noctx, nolintlint, unconvert, usetesting, wastedassign]
  settings:
    errcheck:
      exclude-functions: [(*os.File).Close, (io/fs.File).Close, (io.Closer).Close, (io.ReadCloser).Close, fmt.Fprintf]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
