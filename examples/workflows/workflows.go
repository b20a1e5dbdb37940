// Package workflows holds the example GitHub workflows, so that
// "evalgate init --workflow" writes the very files that the manual shows.
package workflows

import "embed"

// Files holds the workflows.
//
//go:embed *.yml
var Files embed.FS

// Action stands in the workflows for the repository that holds the action. No
// GitHub account can have this name, so a workflow left as it is runs nobody's code.
const Action = "YOUR_ORG_HERE/evalgate@main"
