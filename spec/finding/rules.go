package finding

// Rule identifies a kind of finding. Scripts depend on these names. docs/reference/findings.md says what each rule
// means.
type Rule string

// These rules are about the state of this machine: its clients, files, sandboxes and running servers.
const (
	ArgumentDropped    Rule = "argument-dropped"
	BrokerUnavailable  Rule = "broker-unavailable"
	BrokerUnreachable  Rule = "broker-unreachable"
	ClientNotInstalled Rule = "client-not-installed"
	ConfineGap         Rule = "confine-gap"
	ConfineUnavailable Rule = "confine-unavailable"
	ConfinedStart      Rule = "confined-start"
	ConfinedUntried    Rule = "confined-untried"
	GrantMissing       Rule = "grant-missing"
	PrivateHome        Rule = "private-home"
	SandboxRefused     Rule = "sandbox-refused"
	DefinitionHeld     Rule = "definition-held"
	GuardNeeded        Rule = "guard-needed"
	GuardPaused        Rule = "guard-paused"
	EntryChanged       Rule = "entry-changed"
	EntryConflict      Rule = "entry-conflict"
	EntryKeysDropped   Rule = "entry-keys-dropped"
	EntryDisabled      Rule = "entry-disabled"
	EntryShadowed      Rule = "entry-shadowed"
	FileRejected       Rule = "file-rejected"
	StartFailed        Rule = "start-failed"
	EntrySynced        Rule = "entry-synced"
	EntryShared        Rule = "entry-shared"
	FileReadOnly       Rule = "file-read-only"
	InterruptedApply   Rule = "interrupted-apply"
	ProgramMissing     Rule = "program-missing"
	SecretMissing      Rule = "secret-missing"
	SecretWithheld     Rule = "secret-withheld"
	SharedFile         Rule = "shared-file"
	StackAmbiguous     Rule = "stack-ambiguous"
	StoreAltered       Rule = "store-altered"
	ToolsDrift         Rule = "tools-drift"
	ToolsUnchecked     Rule = "tools-unchecked"
	TargetIncomplete   Rule = "target-incomplete"
)

// These rules always block an apply, and cannot be waived.
const (
	DigestMismatch    Rule = "digest-mismatch"
	Malware           Rule = "malware"
	ModuleUnsigned    Rule = "module-unsigned"
	ProvenanceInvalid Rule = "provenance-invalid"
	UnexpectedBuilder Rule = "unexpected-builder"
)

// These are the rules that a waiver can accept.
const (
	AdvisoriesUnchecked  Rule = "advisories-unchecked"
	ClaimDrift           Rule = "claim-drift"
	ClaimMismatch        Rule = "claim-mismatch"
	ConfineRequired      Rule = "confine-required"
	CredentialInStack    Rule = "credential-in-stack"
	DangerousArgument    Rule = "dangerous-argument"
	Deleted              Rule = "deleted"
	Deprecated           Rule = "deprecated"
	FirstUse             Rule = "first-use"
	GuardRequired        Rule = "guard-required"
	PoisonedDefinition   Rule = "poisoned-definition"
	RiskyNeighbour       Rule = "risky-neighbour"
	ToolCollision        Rule = "tool-collision"
	ToolLimit            Rule = "tool-limit"
	ToolShadowing        Rule = "tool-shadowing"
	IssuerChanged        Rule = "issuer-changed"
	InjectedText         Rule = "injected-text"
	InstallScript        Rule = "install-script"
	LockMismatch         Rule = "lock-mismatch"
	LookAlikeName        Rule = "look-alike-name"
	ProvenanceDrift      Rule = "provenance-drift"
	ProvenanceRegression Rule = "provenance-regression"
	ProvenanceRequired   Rule = "provenance-required"
	ProvenanceUnchecked  Rule = "provenance-unchecked"
	ProvenanceUnlocked   Rule = "provenance-unlocked"
	RegistryUnchecked    Rule = "registry-unchecked"
	ReleaseAge           Rule = "release-age"
	ScoreDrop            Rule = "score-drop"
	SourceNotAllowed     Rule = "source-not-allowed"
	TrustScore           Rule = "trust-score"
	Vulnerability        Rule = "vulnerability"
	Yanked               Rule = "yanked"
)

// These rules report checks that were skipped for privacy, and waivers, overrides and filters that have no effect.
const (
	AdvisoriesPrivate Rule = "advisories-private"
	FilterUnmatched   Rule = "filter-unmatched"
	OverrideExpired   Rule = "override-expired"
	WaiverExpired     Rule = "waiver-expired"
	WaiverUnused      Rule = "waiver-unused"
)

// Unwaivable lists the rules that no waiver can accept.
var Unwaivable = []Rule{DigestMismatch, Malware, ModuleUnsigned, ProvenanceInvalid, UnexpectedBuilder}

// Waivable lists the rules that a waiver can accept.
var Waivable = []Rule{
	AdvisoriesUnchecked, ClaimDrift, ClaimMismatch, ConfineRequired, CredentialInStack, DangerousArgument, Deleted,
	Deprecated, FirstUse, GuardRequired, InjectedText, InstallScript, IssuerChanged, LockMismatch, LookAlikeName,
	PoisonedDefinition, ProvenanceDrift, ProvenanceRegression, ProvenanceRequired, ProvenanceUnchecked,
	ProvenanceUnlocked, RegistryUnchecked, ReleaseAge, RiskyNeighbour, ScoreDrop, SourceNotAllowed, ToolCollision,
	ToolLimit, ToolShadowing, TrustScore, Vulnerability, Yanked,
}
