package broker

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcpm/spec/addr"
	"mcpm/spec/host"
	"mcpm/spec/remedy"
)

// maxRepeatedBody is the size of the largest body that is kept, so that its request can be sent again with a new value.
const maxRepeatedBody = 64 << 10

// hopHeaders concern only one connection.
var hopHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade",
}

// withheldHeaders could make a host route a request elsewhere, or reply in a form in which a secret's value cannot be
// found: in parts, compressed, or in another character set.
var withheldHeaders = []string{
	"Forwarded", "X-Forwarded-Host", "X-Forwarded-Server", "X-Host", "X-Original-Host", "X-Http-Host-Override",
	"Range", "Request-Range", "If-Range", "A-Im", "Accept-Charset", "Accept-Encoding", "Grpc-Accept-Encoding",
	"Connect-Accept-Encoding", "Sec-Websocket-Extensions", "Expect",
}

// methodHeaders replace a request's method at many hosts.
var methodHeaders = []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"}

// Forward sends a request to the destination that the server dialled, and passes the reply back.
func (p *Proxy) Forward(w http.ResponseWriter, r *http.Request, to host.Pattern) {
	if why := whyRefused(r, to); why != "" {
		p.refuse(w, to, http.StatusForbidden, why)
		return
	}
	out, err := outgoing(w, r, to)
	if err != nil {
		panic(http.ErrAbortHandler) // The server has not sent its whole request.
	}
	reply, err := p.send(out, to)
	if failure, ok := errors.AsType[networkError](err); ok {
		http.Error(w, failure.Error(), http.StatusBadGateway)
		return
	}
	if errors.Is(err, errValueRefused) {
		p.refuse(w, to, http.StatusUnauthorized, err.Error())
		return
	}
	if err == nil {
		defer reply.Body.Close()
		err = p.passReply(w, out, reply)
	}
	if err != nil && r.Context().Err() != nil {
		panic(http.ErrAbortHandler) // The server has hung up, which is no refusal.
	} else if err != nil {
		why, advice := remedy.Split(err)
		p.refuse(w, to, http.StatusBadGateway, strings.TrimSuffix(why+". "+advice, ". "))
	}
}

// refuse tells both the user and the server why a request failed.
func (p *Proxy) refuse(w http.ResponseWriter, to host.Pattern, status int, why string) {
	why = p.maskedForms().Text(why)
	p.route.OnRefused(to, why)
	http.Error(w, fmt.Sprintf("mcpm: the request to %s failed: %s", to, why), status)
}

// whyRefused returns "" for a request that may be sent.
func whyRefused(r *http.Request, to host.Pattern) string {
	methods := []string{r.Method}
	for _, name := range methodHeaders {
		methods = append(methods, r.Header[name]...)
	}
	named, err := host.Parse(r.Host)
	switch {
	// Some clients leave even a non-default port out of the header.
	case err != nil || named.Name != to.Name || cmp.Or(named.Port, to.Port) != to.Port,
		r.Header.Get("Host") != "" && r.Header.Get("Host") != r.Host:
		return "its Host header names another host than the one that it connected to"
	case slices.ContainsFunc(methods, func(method string) bool {
		return slices.Contains([]string{http.MethodTrace, "TRACK", http.MethodConnect}, strings.ToUpper(method))
	}):
		return "its method would send the request back, or on to another host"
	}
	return ""
}

// outgoing returns the request for the host, still with its placeholders.
func outgoing(w http.ResponseWriter, r *http.Request, to host.Pattern) (*http.Request, error) {
	out := (&http.Request{
		Method: r.Method, Host: r.Host, Header: withoutHopHeaders(r.Header), Trailer: r.Trailer,
		Body: r.Body, ContentLength: r.ContentLength,
		URL: &url.URL{
			Scheme: "https", Host: to.String(), Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery,
			ForceQuery: r.URL.ForceQuery,
		},
	}).WithContext(r.Context())
	for _, name := range withheldHeaders {
		delete(out.Header, name)
	}
	if _, set := out.Header["User-Agent"]; !set {
		out.Header["User-Agent"] = nil // Otherwise net/http adds its own.
	}
	out.Header.Set("Accept-Encoding", "identity")
	// A HEAD request never asks for gzip, since its reply would give a compressed length, which depends on the content.
	if r.Method != http.MethodHead && httpguts.HeaderValuesContainsToken(r.Header["Accept-Encoding"], "gzip") {
		out.Header.Set("Accept-Encoding", "gzip")
	}
	if httpguts.HeaderValuesContainsToken(r.Header["Te"], "trailers") {
		out.Header.Set("Te", "trailers")
	}
	if isWebSocket(r.Header) {
		setWebSocket(out.Header)
	}
	// A long body, or one of unknown length, is streamed. Any other is kept, so that the request can be repeated.
	if r.ContentLength < 0 || r.ContentLength > maxRepeatedBody {
		_ = http.NewResponseController(w).EnableFullDuplex() // Both versions of HTTP support it.
		return out, nil
	}
	body, err := io.ReadAll(r.Body)
	out.GetBody = func() (io.ReadCloser, error) {
		if len(body) == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(bytes.NewReader(body)), nil
	}
	return out, err
}

func withoutHopHeaders(header http.Header) http.Header {
	header = header.Clone()
	for name := range strings.SplitSeq(strings.Join(header["Connection"], ","), ",") {
		header.Del(strings.TrimSpace(name))
	}
	for _, name := range hopHeaders {
		delete(header, name)
	}
	return header
}

// errValueRefused takes the place of a host's 401 to a request with a secret's value. Hosts often quote a part of the
// value in such a reply, and mcpm cannot recognise and hide just a few of its characters.
var errValueRefused = errors.New("the host does not accept the brokered secret")

// send sends a request with the secrets' values in place of their placeholders. If the host refuses a value that has
// been rotated at its source, send tries once more with the new one.
func (p *Proxy) send(request *http.Request, to host.Pattern) (*http.Response, error) {
	reply, used, err := p.sendOnce(request, to)
	if !errors.Is(err, errValueRefused) {
		return reply, err
	}
	anyReplaced := false
	for secret, value := range used {
		replaced, err := secret.replace(request.Context(), value)
		if anyReplaced = anyReplaced || replaced; err != nil {
			problem, _ := remedy.Split(err)
			p.route.OnRefused(to, fmt.Sprintf("the host refuses %s, and %s", addr.Secret(secret.Name), problem))
		}
	}
	if anyReplaced && request.GetBody != nil {
		reply, _, err = p.sendOnce(request, to)
	}
	return reply, err
}

// sendOnce sends a copy of a request with the values in place, and also returns those values.
func (p *Proxy) sendOnce(request *http.Request, to host.Pattern) (*http.Response, map[*heldSecret]string, error) {
	transport, err := p.transport()
	if err != nil {
		return nil, nil, err
	}
	out := *request
	out.Header = request.Header.Clone()
	if out.GetBody != nil {
		out.Body, _ = out.GetBody() // It reads from memory.
	}
	used, err := p.putValues(&out, to)
	if err != nil {
		return nil, nil, err
	}
	reply, err := transport.RoundTrip(&out)
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, nil, remedy.With(fmt.Errorf("the host's certificate cannot be verified (%w)", failure.Err),
			`If your company has its own authority, name it in SSL_CERT_FILE and run "mcpm apply"`)
	}
	if err != nil && !errors.As(err, new(networkError)) {
		// Any other error may quote a part of the reply.
		err = networkError{fmt.Errorf("mcpm: %s gave no valid HTTPS reply", to)}
	}
	if err == nil && reply.StatusCode == http.StatusUnauthorized && len(used) > 0 {
		reply.Body.Close()
		return nil, used, errValueRefused
	}
	return reply, used, err
}
