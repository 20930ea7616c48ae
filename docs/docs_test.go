// Package docs_test holds the manual to the code.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// read returns the module's files that have one of some extensions.
func read(t *testing.T, extensions ...string) map[string]string {
	root, files := os.DirFS(".."), map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		for _, extension := range extensions {
			if path.Ext(name) == extension {
				data, err := fs.ReadFile(root, name)
				files[name] = strings.ReplaceAll(string(data), "\r\n", "\n")
				return err
			}
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("no %s files: %v", extensions, err)
	}
	return files
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestEverySnippetIsAnExcerptOfCodeThatIsBuilt(t *testing.T) {
	var code strings.Builder
	for _, text := range read(t, ".go", ".js", ".mjs", ".ts", ".html") {
		code.WriteString(squeeze(text) + "\n")
	}
	snippet := regexp.MustCompile("(?ms)^ *```(?:go|js|ts|html)\n(.*?)^ *```")
	for name, page := range read(t, ".md") {
		for _, match := range snippet.FindAllStringSubmatch(page, -1) {
			if !strings.Contains(code.String(), squeeze(match[1])) {
				t.Errorf("%s has a snippet that is in no source file:\n%s", name, match[1])
			}
		}
	}
}

func TestTheTutorialShowsEachFileOfEachStepWhole(t *testing.T) {
	tutorial, shown := read(t, ".md")["docs/tutorial.md"], 0
	for name, text := range read(t, ".go", ".js", ".html") {
		if !strings.HasPrefix(name, "examples/tutorial/") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		shown++
		if !strings.Contains(tutorial, "\n"+text+"```") {
			t.Errorf("the tutorial does not have %s as it is", name)
		}
	}
	if shown == 0 {
		t.Error("the tutorial has no files")
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages := read(t, ".md")
	link, heading := regexp.MustCompile(`\]\(([^)#:\s]*)(#[^)\s]*)?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	code, punctuation := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`[^\pL\pN _-]`)
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
			target := name
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			_, err := os.Stat(path.Join("..", target))
			found := err == nil && match[2] == ""
			for _, h := range heading.FindAllStringSubmatch(pages[target], -1) {
				found = found || match[2] == "#"+strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(h[1], "")), " ", "-")
			}
			if !found {
				t.Errorf("%s links to %s%s, which is not there", name, match[1], match[2])
			}
		}
	}
}
