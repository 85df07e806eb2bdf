package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// terminable returns a context that ends when the process is asked to go: by SIGTERM, as schedulers ask, or by SIGHUP
// when its terminal closes. Work then stops in good order, and takes its simulators with it.
func terminable() (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGTERM}
	if !underNohup {
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), signals...)
}

var underNohup = signal.Ignored(syscall.SIGHUP)

// interruptible returns a terminable context that Ctrl-C ends too. A second Ctrl-C ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	alive, release := terminable()
	ctx, stop := signal.NotifyContext(alive, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx, func() {
		stop()
		release()
	}
}
