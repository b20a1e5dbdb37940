package harness

import (
	"context"
	"encoding/json"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"evalgate/internal/text"
	"evalgate/internal/tracing"
	"evalgate/internal/trial"
)

// tracedTrial is runTrial in a span under that of its task.
func (e *Engine) tracedTrial(ctx context.Context, s *slot, request trial.Request, brief Brief) trial.Record {
	ctx = request.Context(ctx)
	trace.SpanFromContext(ctx).SetAttributes(attribute.String("evalgate.candidate", brief.Candidate.Info.Name))
	ctx, span := tracing.Span(ctx, "trial",
		attribute.String("evalgate.task.id", request.Task.ID), attribute.Int("evalgate.trial.index", request.Index))
	defer span.End()
	if request.Control {
		span.SetAttributes(attribute.Bool("evalgate.trial.control", true))
	}
	r := e.runTrial(ctx, s, request, brief)
	span.SetAttributes(attribute.Bool("evalgate.trial.passed", r.Sample.Passed), attribute.Int("evalgate.trial.edits", r.Sample.Edits))
	if score := r.Sample.Score; score != nil {
		span.SetAttributes(attribute.Float64("evalgate.trial.score", *score))
	}
	if r.Sample.Error {
		span.SetStatus(codes.Error, text.Line(text.FirstLine(r.Sample.Detail)))
	}
	return r
}

// tracedAttempt is the candidate's turn in a span with the GenAI conventions' attributes.
func (c *Candidate) tracedAttempt(ctx context.Context, t *episode) (attempt, error) {
	ctx, span := tracing.Span(ctx, "candidate")
	defer span.End()
	a, err := c.attempt(ctx, t)
	if !span.IsRecording() {
		return a, err
	}
	span.SetAttributes(attribute.String("gen_ai.operation.name", "invoke_agent"), attribute.String("gen_ai.agent.name", c.Info.Name))
	if model := c.Info.Model; model != "" || json.Unmarshal(c.Info.Meta["model"], &model) == nil {
		span.SetAttributes(attribute.String("gen_ai.request.model", model))
	}
	for key, tokens := range map[string]*int64{"gen_ai.usage.input_tokens": a.InputTokens, "gen_ai.usage.output_tokens": a.OutputTokens} {
		if tokens != nil {
			span.SetAttributes(attribute.Int64(key, *tokens))
		}
	}
	if a.Cost != nil {
		span.SetAttributes(attribute.Float64("evalgate.cost_units", *a.Cost))
	}
	return a, err
}
