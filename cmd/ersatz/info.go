package main

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"ersatz/builtins"
	"ersatz/builtins/num/simd"
	"ersatz/gpu"
)

func showHelp(args []string) error {
	in := builtins.New(builtins.Options{})
	topic := strings.Join(args, " ")
	switch topic {
	case "--markdown":
		fmt.Print(in.Reference())
		return nil
	case "run", "test":
		return commands()[topic]([]string{"--help"})
	case "", "--help", "-h":
		fmt.Print(usage, "\n\n")
		topic = ""
	}
	text, found := in.Help(topic)
	if !found {
		return errors.New(text)
	}
	fmt.Println(text)
	return nil
}

func showDevices(args []string) error {
	if len(args) > 0 {
		return builtins.Usagef("devices takes no arguments")
	}
	fmt.Printf("cpu: %d threads, %s kernels\n", runtime.GOMAXPROCS(0), simd.Current())
	cards, err := gpu.Describe()
	if err != nil {
		fmt.Println("gpu: none:", err)
	}
	for _, card := range cards {
		fmt.Println("gpu:", card)
	}
	return nil
}
