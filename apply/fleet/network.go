package fleet

import (
	"cmp"
	"errors"
	"os"
	"slices"
)

// Go's HTTP and gRPC clients read these variables. They are saved at the opt-in, because a sender started by a
// guard does not have the user's environment.
var (
	proxyVariables   = []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"}
	networkVariables = []string{"NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"}
)

// readNetwork returns those of networkVariables and of proxyVariables that are set.
func readNetwork(getenv func(string) string) (network, proxies map[string]string) {
	read := func(names []string) map[string]string {
		values := map[string]string{}
		for _, name := range names {
			if value := getenv(name); value != "" {
				values[name] = value
			}
		}
		return values
	}
	return read(networkVariables), read(proxyVariables)
}

// setNetworkVariables sets this process's proxy and certificate variables to the values saved at the opt-in.
func (e enrolment) setNetworkVariables() (err error) {
	for _, name := range slices.Concat(proxyVariables, networkVariables) {
		err = errors.Join(err, os.Setenv(name, cmp.Or(e.Network[name], e.credentials.Proxies[name])))
	}
	return err
}
