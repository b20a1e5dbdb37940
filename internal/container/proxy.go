package container

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// proxyNames are the variables that an engine sets in a container of its own accord. Their values can hold passwords.
var proxyNames = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY",
	"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy",
}

func setsProxy(variable string) bool {
	name, _, set := strings.Cut(variable, "=")
	return set && slices.Contains(proxyNames, name)
}

// withoutProxies returns the flags, and the client's environment, that leave a new container with no
// proxy but its image's. Docker has no switch for that, but spares a variable that a flag names.
func (r *Runtime) withoutProxies(ctx context.Context, ref string) (flags, env []string, err error) {
	if r.Name == "podman" {
		return []string{"--http-proxy=false"}, nil, nil
	}
	image, err := r.inspectOnce(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range proxyNames {
		flags = append(flags, "--env="+name) // the client's value, or none
	}
	env = slices.DeleteFunc(os.Environ(), setsProxy)
	for _, variable := range image.Config.Env {
		if setsProxy(variable) {
			env = append(env, variable)
		}
	}
	return flags, env, nil
}

func (r *Runtime) inspectOnce(ctx context.Context, ref string) (Image, error) {
	if known, ok := r.images.Load(ref); ok {
		return known.(Image), nil
	}
	image, err := r.Inspect(ctx, ref)
	if err == nil {
		r.images.Store(ref, image)
	}
	return image, err
}

// Proxies returns, as NAME=VALUE, the proxy settings that an engine gives a build:
// this process's for podman, and those in the client's config.json for Docker.
func Proxies() []string {
	settings := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !setsProxy(variable) })
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	var config struct{ Proxies map[string]map[string]string }
	data, _ := os.ReadFile(filepath.Join(dir, "config.json"))
	_ = json.Unmarshal(data, &config) // what Docker cannot read, it does not use
	for _, daemon := range config.Proxies {
		for name, value := range daemon {
			settings = append(settings, name+"="+value)
		}
	}
	return settings
}
