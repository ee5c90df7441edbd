package egress

import "strings"

// ProxyEnv returns the variables that make a program use the proxy at url for every host except the direct ones.
// Put them after any variables that they should override.
func ProxyEnv(url string, direct []string) []string {
	exempt := strings.Join(direct, ",")
	return []string{
		"HTTP_PROXY=" + url, "http_proxy=" + url,
		"HTTPS_PROXY=" + url, "https_proxy=" + url,
		"ALL_PROXY=" + url, "all_proxy=" + url,
		"NO_PROXY=" + exempt, "no_proxy=" + exempt,
		"NODE_USE_ENV_PROXY=1",
	}
}
