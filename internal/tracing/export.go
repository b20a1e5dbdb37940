package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	// flushLimit is the longest that a collector can delay the end of a command.
	flushLimit = 2 * time.Second

	// maxQueued spans wait for a slow collector; later ones are dropped.
	maxQueued = 1 << 16
)

// Options say what to trace.
type Options struct {
	Command, Suite, Version string
	File                    string // where to write the spans as JSON Lines; "" for nowhere
}

// Finish ends a run's span and flushes the trace. Its error is only worth a notice.
type Finish func(verdict string, passed bool) error

// Start begins a run's span, under any that TRACEPARENT names. With neither a
// file nor the standard OTEL_ variables, nothing is recorded.
func Start(ctx context.Context, o Options) (context.Context, Finish, error) {
	ctx = inherit(ctx)
	var processors []sdk.TracerProviderOption
	var file *os.File
	if o.File != "" {
		var err error
		if file, err = os.Create(o.File); err != nil {
			return nil, nil, fmt.Errorf("--trace: %w; choose a path that can be written", err)
		}
		exporter, err := stdouttrace.New(stdouttrace.WithWriter(file))
		if err != nil {
			return nil, nil, err
		}
		processors = append(processors, sdk.WithSyncer(exporter))
	}
	collector, setupErr := newCollector(ctx)
	if collector != nil && setupErr == nil {
		processors = append(processors, sdk.WithBatcher(collector, sdk.WithMaxQueueSize(maxQueued)))
	}
	if processors == nil {
		return ctx, func(string, bool) error { return setupErr }, nil
	}
	var exportErr atomic.Pointer[error]
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { exportErr.CompareAndSwap(nil, &err) }))
	service, _ := resource.New(ctx, // what it could not read is left out
		resource.WithAttributes(attribute.String("service.name", scope), attribute.String("service.version", o.Version)),
		resource.WithFromEnv(), resource.WithTelemetrySDK())
	provider := sdk.NewTracerProvider(append(processors, sdk.WithResource(service))...)
	ctx, span := provider.Tracer(scope).Start(ctx, "run",
		trace.WithAttributes(attribute.String("evalgate.command", o.Command), attribute.String("evalgate.suite", o.Suite)))
	return ctx, func(verdict string, passed bool) error {
		if span.SetAttributes(attribute.String("evalgate.verdict", verdict)); !passed {
			span.SetStatus(codes.Error, verdict)
		}
		span.End()
		flushing, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushLimit)
		defer cancel()
		err := cmp.Or(setupErr, provider.Shutdown(flushing))
		if failed := exportErr.Load(); failed != nil {
			err = *failed
		}
		if file != nil {
			err = errors.Join(err, file.Close())
		}
		return err
	}, nil
}

// newCollector returns the OTLP exporter that the environment asks for, or nil.
func newCollector(ctx context.Context) (sdk.SpanExporter, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	switch kind := os.Getenv("OTEL_TRACES_EXPORTER"); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && setting("ENDPOINT") == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; only otlp and none are supported", kind)
	case setting("PROTOCOL") == "grpc":
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}
