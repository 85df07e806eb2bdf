package builtins

import (
	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/modules/language"
	"ersatz/builtins/modules/sweep"
)

// These let a program embed the interpreter, and add builtins to it, with one import.
type (
	// A Module is a chapter of builtins.
	Module = bind.Module
	// A Def declares a builtin.
	Def = bind.Def
	// A Call gives a builtin its arguments.
	Call = bind.Call
	// A Type shows a Go type to scripts. bind.NewType and models.NewType make one.
	Type = bind.Type
	// An Entry is the documentation of one builtin or method.
	Entry = bind.Entry
	// A Flag is a call of param, as it stands in a script's text.
	Flag = language.Flag
	// A UsageError is a mistake on the command line, and not in the script.
	UsageError = language.UsageError
	// SweepOptions say where the cells of stored sweeps run.
	SweepOptions = sweep.Options
)

// LibraryPrefix starts the name of a script in Options.Library.
const LibraryPrefix = bind.LibraryPrefix

var (
	// ErrInterrupted is the error of code whose context ended.
	ErrInterrupted = bind.ErrInterrupted
	// ErrInternal marks a panic that was recovered: a fault in Go code, and not in the script.
	ErrInternal = bind.ErrInternal
)

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return language.Usagef(format, args...) }

// ToValue converts a plain Go value, for Interpreter.Call.
func ToValue(x any) starlark.Value { return bind.ToValue(x) }

// Outline describes a value in one short line.
func Outline(v starlark.Value) string { return bind.Outline(v) }
