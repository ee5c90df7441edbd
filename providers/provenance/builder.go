package provenance

import (
	"strings"

	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"

	"mcpm/spec/lock"
	"mcpm/spec/printable"
)

const gitHubIssuer = "https://token.actions.githubusercontent.com"

// forges maps each trusted issuer to the only repositories that it may speak for.
var forges = map[string]string{
	gitHubIssuer:         "https://github.com/",
	"https://gitlab.com": "https://gitlab.com/",
}

// builderOf returns zero values for a certificate that no trusted CI system
// stands behind. It ignores the subject's name, which with a reusable workflow
// is that of another repository.
func builderOf(claims certificate.Extensions) (builder lock.Builder, commit string) {
	repository, commit := claims.SourceRepositoryURI, claims.SourceRepositoryDigest
	if repository == "" && claims.Issuer == gitHubIssuer {
		// Certificates from before April 2023 have only these.
		repository, commit = forges[gitHubIssuer]+claims.GithubWorkflowRepository, claims.GithubWorkflowSHA
	}
	forge, trusted := forges[claims.Issuer]
	if name, within := strings.CutPrefix(repository, forge); !trusted || !within || name == "" {
		return lock.Builder{}, ""
	}
	return lock.Builder{
		Issuer:       claims.Issuer,
		Repository:   repository,
		RepositoryID: claims.SourceRepositoryIdentifier,
		OwnerID:      claims.SourceRepositoryOwnerIdentifier,
		Workflow:     workflowPath(claims.BuildConfigURI, repository),
	}, commit
}

// workflowPath drops the repository and the ref or commit from a workflow's
// address. A workflow that is kept in another repository stays a whole address.
func workflowPath(address, repository string) string {
	// Both a file's name and a ref may hold an @.
	end := strings.Index(address, "@refs/")
	if end < 0 {
		end = strings.LastIndex(address, "@")
	}
	if end >= 0 {
		address = address[:end]
	}
	return strings.TrimLeft(strings.TrimPrefix(address, repository+"/"), "/")
}

func describe(builder lock.Builder) string {
	text := strings.TrimPrefix(builder.Repository, "https://")
	if builder.Workflow != "" {
		text += " (" + builder.Workflow + ")"
	}
	return printable.Line(text)
}
