package standin

import (
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/url"
)

// proxyLogin has a password with characters that a URL must escape.
var proxyLogin = url.UserPassword("employee", "p@ss:word")

func (n *Internet) serveProxy(w http.ResponseWriter, request *http.Request) {
	password, _ := proxyLogin.Password()
	login := "Basic " + base64.StdEncoding.EncodeToString([]byte(proxyLogin.Username()+":"+password))
	switch {
	case request.Header.Get("Proxy-Authorization") != login:
		w.Header().Set("Proxy-Authenticate", `Basic realm="company"`)
		n.refuse(w, request, http.StatusProxyAuthRequired)
	case request.Method != http.MethodConnect:
		n.plain.Config.Handler.ServeHTTP(w, request)
	case request.URL.Port() == "80":
		n.tunnel(w, request, n.plain.Listener.Addr())
	default:
		n.tunnel(w, request, n.secure.Listener.Addr())
	}
}

func (n *Internet) tunnel(w http.ResponseWriter, request *http.Request, to net.Addr) {
	service, err := new(net.Dialer).DialContext(request.Context(), to.Network(), to.String())
	if err != nil {
		n.refuse(w, request, http.StatusBadGateway)
		return
	}
	defer func() { _ = service.Close() }()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		n.refuse(w, request, http.StatusInternalServerError)
		return
	}
	n.record(request, http.StatusOK)
	// An error here only means that one side has disconnected, which ends the tunnel.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(client, service)
		_ = client.Close()
	}()
	_, _ = io.Copy(service, buffered)
}
