package main

import (
	"context"
	"errors"
)

type runCommand struct{}

func (*runCommand) Run(context.Context, *console) error {
	return errors.New("run is not built yet")
}
