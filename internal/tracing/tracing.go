// Package tracing exports a run as one OpenTelemetry trace. Other packages add
// their spans with Span, which does nothing unless Start has turned tracing on.
package tracing

import (
	"context"
	"os"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const scope = "evalgate"

// Span starts a child of the span in ctx.
func Span(ctx context.Context, name string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	return trace.SpanFromContext(ctx).TracerProvider().Tracer(scope).Start(ctx, name, trace.WithAttributes(attributes...))
}

// Env returns the variables that make a process's spans children of the span in ctx.
func Env(ctx context.Context) (env []string) {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	for key, variable := range variables {
		if value := carrier[key]; value != "" {
			env = append(env, variable+"="+value)
		}
	}
	return env
}

// variables carry the W3C trace context between processes.
var variables = map[string]string{"traceparent": "TRACEPARENT", "tracestate": "TRACESTATE"}

// inherit makes the span that evalgate's own environment names the parent in ctx.
func inherit(ctx context.Context) context.Context {
	carrier := propagation.MapCarrier{}
	for key, variable := range variables {
		carrier[key] = os.Getenv(variable)
	}
	return propagation.TraceContext{}.Extract(ctx, carrier)
}
