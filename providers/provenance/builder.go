package provenance

import (
	"strings"

	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"

	"mcpm/spec/lock"
	"mcpm/spec/printable"
)

const gitHubIssuer = "https://token.actions.githubusercontent.com"

// repositoryPrefixes maps each trusted issuer to the URL prefix of the repositories that it may certify.
var repositoryPrefixes = map[string]string{
	gitHubIssuer:         "https://github.com/",
	"https://gitlab.com": "https://gitlab.com/",
}

// builderOf returns the builder and commit in a certificate, or zero values if no trusted CI system issued it. It
// ignores the certificate's subject, which names another repository when a reusable workflow is used.
func builderOf(claims certificate.Extensions) (builder lock.Builder, commit string) {
	repository, commit := claims.SourceRepositoryURI, claims.SourceRepositoryDigest
	if repository == "" && claims.Issuer == gitHubIssuer {
		// Certificates from before April 2023 have only these GitHub-specific claims.
		repository, commit = repositoryPrefixes[gitHubIssuer]+claims.GithubWorkflowRepository, claims.GithubWorkflowSHA
	}
	prefix, trusted := repositoryPrefixes[claims.Issuer]
	if strings.HasPrefix(claims.Issuer, gitHubIssuer+"/") {
		// An enterprise on GitHub can have its own name added to the issuer, which is then trusted in the same way.
		prefix, trusted = repositoryPrefixes[gitHubIssuer], true
	}
	if name, hasPrefix := strings.CutPrefix(repository, prefix); !trusted || !hasPrefix || name == "" {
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

// workflowPath removes the repository and the ref or commit from a workflow's URL. A workflow in another repository
// keeps its full URL.
func workflowPath(address, repository string) string {
	// The ref follows an @. A file's name and a ref may also contain an @, so "@refs/" is looked for first.
	end := strings.Index(address, "@refs/")
	if end < 0 {
		end = strings.LastIndex(address, "@")
	}
	if end >= 0 {
		address = address[:end]
	}
	return strings.TrimLeft(strings.TrimPrefix(address, repository+"/"), "/")
}

func describeBuilder(builder lock.Builder) string {
	text := strings.TrimPrefix(builder.Repository, "https://")
	if builder.Workflow != "" {
		text += " (" + builder.Workflow + ")"
	}
	return printable.Line(text)
}
