version: "2"
linters:
  enable: [bodyclose, copyloopvar, errorlint, intrange, misspell, nilerr, noctx, nolintlint, unconvert, unparam, usetesting, wastedassign]
  settings:
    errcheck:
      exclude-functions: [(*os.File).Close, (io/fs.File).Close, (io.Closer).Close, (io.ReadCloser).Close]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
