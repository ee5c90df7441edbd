package status

import (
	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
)

// Applied is the result of "mcpm show". It lists the resources in the applied record.
type Applied struct {
	FormatVersion int                 `json:"format_version"`
	Stack         string              `json:"stack"`
	Root          string              `json:"root"`
	Resources     []resource.Instance `json:"resources"`
}

// ReadApplied returns the resources that were last applied from this checkout.
func ReadApplied(ws *workspace.Workspace) (Applied, error) {
	record, err := ws.Checkout.Record()
	return Applied{
		FormatVersion: change.FormatVersion, Stack: record.Stack, Root: ws.Root(), Resources: plan.List(record),
	}, err
}
