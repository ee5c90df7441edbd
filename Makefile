# Programs that only the checks need are installed below TOOLS, which checkouts share.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/mcpm-tools

LINT_VERSION := v2.15.0
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
CLIENTS := $(TOOLS)/clients-$(shell cksum <testscripts/real/clients.json | cut -d' ' -f1)
PEERS := $(TOOLS)/peers-$(shell cksum <testscripts/real/peers.json | cut -d' ' -f1)
NODE_VERSION := 24.16.0
NODE := $(TOOLS)/node-$(NODE_VERSION)/bin/node
CHECKER_VERSIONS := actionlint=1.7.12 syft=1.44.0 cosign=3.0.4 goreleaser=2.11.2 shellcheck jq check-jsonschema
CHECKERS := $(TOOLS)/checkers-$(shell echo $(CHECKER_VERSIONS) | cksum | cut -d' ' -f1)
SERVER_PROGRAM_VERSIONS := nodejs=$(NODE_VERSION) python=3.11 uv mcp-server-fetch=2025.4.7 redis-server=8.8.0 mongodb=8.3.7
SERVER_PROGRAMS := $(TOOLS)/server-programs-$(shell echo $(SERVER_PROGRAM_VERSIONS) | cksum | cut -d' ' -f1)
POWERSHELL_VERSION := 7.6.6
POWERSHELL := $(TOOLS)/powershell-$(POWERSHELL_VERSION)/bin
COLLECTOR := $(TOOLS)/collector-$(shell cat testscripts/real/collector/* | cksum | cut -d' ' -f1)/collector
WINE := $(TOOLS)/wine-$(shell cksum <testscripts/windows/install-wine.sh | cut -d' ' -f1)

PREFIX ?= $(HOME)/.local
# A release is a tag such as v1.2.0. Before the first, commits are counted.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo "v0.0.0-$$(git rev-list --count HEAD)-g$$(git describe --always --abbrev=12 --exclude '*' --dirty)")

UV := $(TOOLS)/uv/bin/uv

# NOSKIP=1 makes a skipped test a failure, as in CI.
GO_TEST := $(if $(NOSKIP),go run ./testscripts/noskip,go test)

export CGO_ENABLED := 0
# Builds, tests and lint use the same flags, so that they share compiled packages.
# Without grpcnotrace, gRPC links a debug page whose templates make the linker keep every exported method.
export GOFLAGS += -trimpath -tags=grpcnotrace
export PATH := $(PATH):$(dir $(UV))
export MCPM_TEST_PEERS := $(PEERS)/node_modules
export MCPM_TEST_CHECKERS := $(CHECKERS)/bin
export MCPM_TEST_NODE := $(NODE)
export MCPM_TEST_COLLECTOR := $(COLLECTOR)
export MCPM_TEST_POWERSHELL := $(POWERSHELL)
export MCPM_TEST_RECORDINGS := $(TOOLS)/npm-recordings
export MCPM_TEST_SERVER_PROGRAMS := $(SERVER_PROGRAMS)

.PHONY: build share install dist demo test real-programs test-real test-servers wine test-windows test-windows-quick lint bench fuzz

build:
	go build -o bin/mcpm ./cmd/mcpm

share: build
	rm -rf bin/share
	mkdir -p bin/share/bash-completion/completions bin/share/zsh/site-functions bin/share/fish/vendor_completions.d
	bin/mcpm man bin/share/man/man1
	bin/mcpm completion bash >bin/share/bash-completion/completions/mcpm
	bin/mcpm completion zsh >bin/share/zsh/site-functions/_mcpm
	bin/mcpm completion fish >bin/share/fish/vendor_completions.d/mcpm.fish

install: share
	mkdir -p "$(PREFIX)/bin"
	install bin/mcpm "$(PREFIX)/bin/mcpm"
	cp -R bin/share "$(PREFIX)/"

# TARGETS, such as linux_amd64, takes the place of the configuration's list. Nothing is published.
dist: share $(CHECKERS)/bin/syft
	sed '$(if $(TARGETS),s/targets: .*/targets: [$(TARGETS)]/)' .goreleaser.yaml >bin/goreleaser.yaml
	PATH="$$PATH:$(CHECKERS)/bin" VERSION=$(VERSION) $(CHECKERS)/bin/goreleaser release --snapshot --clean --parallelism 1 --timeout 2h --config bin/goreleaser.yaml

demo: build
	sh testscripts/demo.sh bin/mcpm

test: $(UV)
	$(GO_TEST) -timeout 20m ./...

real-programs: $(UV) $(CLIENTS)/installed $(PEERS)/installed $(NODE) $(CHECKERS)/bin/syft $(COLLECTOR) $(POWERSHELL)/pwsh
	sh testscripts/real/install-programs.sh

test-real: build real-programs
	sh testscripts/demo.sh bin/mcpm
	MCPM_TEST_CLIENTS=$(CLIENTS)/node_modules/.bin $(GO_TEST) -tags grpcnotrace,real -count 1 -timeout 20m -run Real ./...

# ROWS selects rows of the matrix, as in ROWS='git|redis'. NOUSERNS=1 imitates a machine without user namespaces.
test-servers: $(SERVER_PROGRAMS)/installed
	sh testscripts/real/install-programs.sh
	go test -tags grpcnotrace,real -count 1 -timeout 90m -v -run '^TestRealServers$$/^($(or $(ROWS),.*))$$' ./testscripts/real \
		-all-servers $(if $(NOUSERNS),-no-userns)

# vet compiles every dependency again for another system, and needs only its types.
UNOPTIMISED := -gcflags='all=-N -l -dwarf=false'

lint: $(LINT)
	$(LINT) run ./...
	GOOS=linux go vet ./...
	GOOS=darwin go vet $(UNOPTIMISED) ./...
	GOOS=windows go vet $(UNOPTIMISED) ./...

wine: $(WINE)/installed

# PACKAGES selects the unit tests. Those of providers/pypi need uv, which the Windows machine lacks.
PACKAGES ?= $(filter-out mcpm/providers/pypi mcpm/testscripts%,$(shell go list ./...))
LEFT_OUT = $(shell sed -n 's/^Test.*/^&$$/p' testscripts/windows/left-out.list | paste -sd'|')
WITH_WINE := sh testscripts/windows/with-wine.sh $(WINE)
# The flags are those of the lint, which has then compiled most of the packages.
test-windows: wine
	$(WITH_WINE) $(GO_TEST) -tags grpcnotrace,wine -count 1 -run TestWindows ./testscripts
	$(WITH_WINE) $(if $(NOSKIP),go run -exec 'env GOOS=windows' ./testscripts/noskip,env GOOS=windows go test) \
		$(UNOPTIMISED) -vet off -exec clean-wine -skip '$(LEFT_OUT)' $(PACKAGES)

test-windows-quick: PACKAGES = $(sort $(dir $(addprefix ./,$(shell git ls-files '*_windows.go' '*_windows_test.go'))))
test-windows-quick: test-windows

$(WINE)/installed:
	sh testscripts/windows/install-wine.sh $(@D) $(TOOLS)/mamba
	touch $@

FUZZTIME ?= 10s
FUZZ ?= Fuzz

# go test fuzzes one target at a time.
fuzz:
	git grep --untracked -oE '^func Fuzz[A-Za-z]*' -- '*_test.go' | grep -E '$(FUZZ)' | while IFS=': ' read -r file _ target; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x || exit; \
	done

bench: $(PEERS)/installed $(NODE)
	go test -p 1 -run '^$$' -bench . ./...
	go test -tags grpcnotrace,real -run '^$$' -bench . -benchtime 20x -timeout 1h ./testscripts/real

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# Without uv and Python the PyPI tests skip, which is a failure only with NOSKIP.
$(UV):
	@command -v uv >/dev/null || micromamba create -qy -r $(TOOLS)/mamba -p $(TOOLS)/uv -c conda-forge uv || python3 -m pip install -q --prefix $(TOOLS)/uv uv || \
		echo "Could not install uv." >&2

# The peers need a newer Node than mcpm does.
$(NODE):
	micromamba create -qy -r $(TOOLS)/mamba -p $(TOOLS)/node-$(NODE_VERSION) -c conda-forge nodejs=$(NODE_VERSION)

$(CHECKERS)/bin/syft:
	micromamba create -qy -r $(TOOLS)/mamba -p $(CHECKERS) -c conda-forge $(CHECKER_VERSIONS)

$(POWERSHELL)/pwsh:
	micromamba create -qy -r $(TOOLS)/mamba -p $(dir $(POWERSHELL)) -c conda-forge powershell=$(POWERSHELL_VERSION)

# Installing a package can run its scripts, so that step gets no network.
$(SERVER_PROGRAMS)/installed:
	micromamba create -qy -r $(TOOLS)/mamba -p $(@D) -c conda-forge --download-only $(SERVER_PROGRAM_VERSIONS)
	unshare --map-root-user --net micromamba create -qy -r $(TOOLS)/mamba -p $(@D) -c conda-forge --offline $(SERVER_PROGRAM_VERSIONS)
	touch $@

$(COLLECTOR):
	go build -C testscripts/real/collector -buildvcs=false -ldflags '-s -w' -o $@ .

$(CLIENTS)/installed: MANIFEST := clients.json
$(PEERS)/installed: MANIFEST := peers.json
$(PEERS)/installed: export npm_config_ignore_scripts := true
$(CLIENTS)/installed $(PEERS)/installed:
	mkdir -p $(@D)/home
	cp testscripts/real/$(MANIFEST) $(@D)/package.json
	HOME=$(@D)/home npm_config_userconfig="$$(npm config get userconfig)" npm install --prefix $(@D) --no-audit --no-fund
	touch $@
