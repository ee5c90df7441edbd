package confine

import (
	"slices"
	"strings"

	"mcpm/spec/host"
)

// setVariables returns a copy of env in which variables replace those with the same names.
func setVariables(env, variables []string) []string {
	env = slices.Clone(env)
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), variable)
	}
	return env
}

// withoutUnlistedProxies removes the proxy variables that name a proxy which the program may not reach. The program
// then connects directly, and the gateway sends the connection through the machine's proxy.
func withoutUnlistedProxies(env []string, network []host.Pattern) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		if !slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, strings.ToUpper(name)) {
			return false
		}
		// The value is [SCHEME://][USER@]HOST:PORT[/].
		address := value[strings.LastIndexAny(strings.TrimSuffix(value, "/"), "/@")+1:]
		proxy, err := host.Parse(strings.TrimSuffix(address, "/"))
		return err != nil || !slices.Contains(network, proxy)
	})
}
