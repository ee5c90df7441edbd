package finding

// These rules apply when a plan is compared with a base commit.
const (
	BaseUnreadable     Rule = "base-unreadable"
	ClientFileOutdated Rule = "client-file-outdated"
	LockFailed         Rule = "lock-failed"
	LockOutdated       Rule = "lock-outdated"
)
