package view

import (
	"fmt"
	"strings"
	"time"

	"mcpm/plan"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

func policyView(object *plan.PolicyObject) view {
	v := view{headline: [2]string{"policy"}}
	v.addPolicy(object.Policy)
	for _, waiver := range object.Waivers {
		text := fmt.Sprintf("%s for %s until %s: %s", waiver.Rule, strings.Join(waiver.Servers, ", "),
			waiver.Until.Format(time.DateOnly), waiver.Reason)
		v.attributes = append(v.attributes, attribute{label: "waiver", key: text})
	}
	return v
}

func moduleView(module *plan.ModuleObject) view {
	v := view{headline: [2]string{module.Source, module.Version}}
	v.addDigest("digest", module.Digest)
	v.addDigest("signatures", module.Signatures)
	v.addPolicy(module.Policy)
	return v
}

func (v *view) addPolicy(policy stack.Policy) {
	set := func(key string, isSet bool, value string) {
		if isSet {
			v.attributes = append(v.attributes, attribute{label: "policy", key: key + " = ", value: value})
		}
	}
	if policy.MinReleaseAge != nil {
		set("min_release_age", true, fmt.Sprintf("%gh", policy.MinReleaseAge.Hours()))
	}
	set("min_trust_score", policy.MinTrustScore > 0, fmt.Sprint(policy.MinTrustScore))
	set("block_on_score_drop", policy.BlockOnScoreDrop, "true")
	set("install_scripts", policy.InstallScripts != "" && policy.InstallScripts != "warn", string(policy.InstallScripts))
	set("advisories", policy.Advisories != "", string(policy.Advisories))
	set("require_provenance", policy.RequireProvenance, "true")
	set("require_confine", policy.RequireConfine, "true")
	set("require_guard", policy.RequireGuard, "true")
	set("unmanaged", policy.Unmanaged != "" && policy.Unmanaged != "ignore", string(policy.Unmanaged))
	set("allowed_sources", policy.AllowedSources != nil && len(policy.AllowedSources) == 0, "[]")
	v.addItems("source", policy.AllowedSources)
	v.addItems("approved", policy.Approved)
	for _, key := range policy.ModuleKeys {
		v.addItems("module key", []string{lock.FileDigest([]byte(key))})
	}
	for _, rule := range policy.Waivable {
		v.addItems("waivable", []string{string(rule)})
	}
}
