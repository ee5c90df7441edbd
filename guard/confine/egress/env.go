package egress

// ProxyEnv returns the variables that make a program use the proxy at url for every host but those in exempt,
// which is a list with commas. Put them after any variables that they should override.
func ProxyEnv(url, exempt string) []string {
	return []string{
		"HTTP_PROXY=" + url, "http_proxy=" + url,
		"HTTPS_PROXY=" + url, "https_proxy=" + url,
		"ALL_PROXY=" + url, "all_proxy=" + url,
		"NO_PROXY=" + exempt, "no_proxy=" + exempt,
	}
}
