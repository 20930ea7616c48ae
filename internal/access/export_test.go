package access

import (
	"reflect"
	"testing"
)

// KnowsLayout reports whether a walk would read the private fields of such a query.
func KnowsLayout[Query any]() bool { return layoutOf(reflect.TypeFor[Query]()).found }

// WalkPlainly makes every walk of a test go as if arche's private fields had changed.
func WalkPlainly(t *testing.T) {
	known := queryLayout
	queryLayout = layout{}
	t.Cleanup(func() { queryLayout = known })
}
