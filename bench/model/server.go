package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// A server says how to serve a model on loopback.
type server struct {
	program, model string
	address        string
}

// freeAddress returns an address on loopback at which nothing listens.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// during serves the model at a temperature for as long as work takes.
func (s server) during(ctx context.Context, temperature string, work func() error) error {
	host, port, err := net.SplitHostPort(s.address)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, s.program, "--model", s.model, "--host", host, "--port", port,
		"--threads", "1", "--parallel", "1", "--ctx-size", "512", "--cache-ram", "0",
		// By default unlikely tokens are cut before the temperature applies, which mutes it.
		"--temp", temperature, "--top-k", "0", "--top-p", "1", "--min-p", "0")
	var log bytes.Buffer
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells
		close(ended)
		stop()
	}()
	if err := s.await(ctx); err != nil {
		stop()
		<-ended
		return fmt.Errorf("%s did not serve %s (%s):\n%s", s.program, s.model, cmd.ProcessState, &log)
	}
	err = work()
	stop()
	<-ended
	return err
}

// await returns once the model is loaded.
func (s server) await(ctx context.Context) error {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.RetryMax = 120
	client.RetryWaitMax = time.Second
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.address+"/health", nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
