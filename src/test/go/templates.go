// Renders each case of a file with text/template, over the values of Samples.FACTS. See scripts/check-templates.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"text/template"
)

// A case whose output is null fails, at parse or later.
type testCase struct {
	Template string  `json:"template"`
	Output   *string `json:"output"`
}

type request struct {
	Host                 string
	Port                 int
	Path, Method, Scheme string
	Query                map[string][]string
}

func (request) Header(name string) string {
	return map[string]string{"x-team": "Blue", "x-key": "a KEY"}[strings.ToLower(name)]
}

func (r request) QueryParam(name string) string { return append(r.Query[name], "")[0] }

type pod struct {
	Name, Namespace, IP string
	Labels              map[string]string
}

func (p pod) Label(key string) string { return p.Labels[key] }

type matched struct {
	Host, Method, Path   string
	Port                 int
	Headers, QueryParams map[string]string
}

var match = matched{"api.test", "POST", "/v1", 443, map[string]string{"x-team": "Blue"}, map[string]string{}}

var facts = struct {
	Request                  request
	Pod                      pod
	Profile                  struct{ Name, Namespace string }
	Rule                     struct{ Name string }
	Inputs                   map[string]map[string]string
	Result                   string
	Response                 struct{ Status int }
	Matched, MatchedCriteria matched
	MCP                      struct{ Method, Tool string }
	Decision                 struct{ ID, Reason string }
}{
	request{"api.test", 443, "/v1/a b", "POST", "https", map[string][]string{"q": {"1", "2"}, "lang": {"é"}}},
	pod{"agent", "team", "10.0.0.7", map[string]string{"app": "coder", "tier": "gold"}},
	struct{ Name, Namespace string }{"guard", "policies"},
	struct{ Name string }{"no-delete"},
	map[string]map[string]string{"routing": {"tenant": "acme", "host": "c.test", "url": "https://c.test"}},
	"blocked",
	struct{ Status int }{0},
	match, match,
	struct{ Method, Tool string }{"tools/call", `drop "all"`},
	struct{ ID, Reason string }{"d-1", "tool_denied"},
}

func items(list any) (all []any) {
	for _, item := range reflect.ValueOf(list).Seq2() {
		all = append(all, item.Interface())
	}
	return all
}

func decode(text string) (value any, err error) {
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}

// The helpers as docs/reference/expressions.md defines them, in terms of Go's standard library.
var helpers = template.FuncMap{
	"default": func(fallback, value any) any {
		if set, _ := template.IsTrue(value); set {
			return value
		}
		return fallback
	},
	"json":         func(value any) (string, error) { text, err := json.Marshal(value); return string(text), err },
	"fromJson":     func(text string) any { value, _ := decode(text); return value },
	"mustFromJson": decode,
	"kindIs":       func(kind string, value any) bool { return reflect.ValueOf(value).Kind().String() == kind },
	"trim":         strings.TrimSpace,
	"lower":        strings.ToLower,
	"upper":        strings.ToUpper,
	"contains":     func(part, text string) bool { return strings.Contains(text, part) },
	"hasPrefix":    func(part, text string) bool { return strings.HasPrefix(text, part) },
	"hasSuffix":    func(part, text string) bool { return strings.HasSuffix(text, part) },
	"trimPrefix":   func(part, text string) string { return strings.TrimPrefix(text, part) },
	"trimSuffix":   func(part, text string) string { return strings.TrimSuffix(text, part) },
	"replace":      func(from, to, text string) string { return strings.ReplaceAll(text, from, to) },
	"splitList":    func(separator, text string) []string { return strings.Split(text, separator) },
	"fail":         func(message string) (string, error) { return "", errors.New(message) },
	"first":        func(list any) any { return append(items(list), nil)[0] },
	"join": func(separator string, list any) string {
		var parts []string
		for _, item := range items(list) {
			if item != nil {
				parts = append(parts, fmt.Sprint(item))
			}
		}
		return strings.Join(parts, separator)
	},
	"values": func(table any) (all []any) {
		entries := map[string]any{}
		for key, item := range reflect.ValueOf(table).Seq2() {
			entries[key.String()] = item.Interface()
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			all = append(all, entries[key])
		}
		return all
	},
}

func render(source string) *string {
	var out strings.Builder
	parsed, err := template.New("").Option("missingkey=zero").Funcs(helpers).Parse(source)
	if err != nil || parsed.Execute(&out, facts) != nil {
		return nil
	}
	text := out.String()
	return &text
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	write := flag.Bool("write", false, "record Go's outputs")
	flag.Parse()
	file, err := os.ReadFile(flag.Arg(0))
	must(err)
	var recorded bytes.Buffer
	encoder := json.NewEncoder(&recorded)
	encoder.SetEscapeHTML(false)
	count, differing := 0, 0
	for line := range bytes.Lines(file) {
		var expected testCase
		must(json.Unmarshal(line, &expected))
		actual := testCase{expected.Template, render(expected.Template)}
		must(encoder.Encode(actual))
		count++
		if !*write && !reflect.DeepEqual(expected, actual) {
			differing++
			output, _ := json.Marshal(actual.Output)
			fmt.Printf("line %d: Go gives %s for %s\n", count, output, actual.Template)
		}
	}
	if *write {
		must(os.WriteFile(flag.Arg(0), recorded.Bytes(), 0o644))
	}
	fmt.Printf("%d cases, %d differ\n", count, differing)
	if differing > 0 {
		os.Exit(1)
	}
}
