package provider

import (
	"github.com/armature-rp/armature/internal/expr"
	"github.com/armature-rp/armature/internal/spec"
)

// Rule is a condition on a resource that its schema cannot express.
type Rule struct {
	Condition       *expr.Expression
	Message, Target string
}

// ParentSchema is the stored schema of a type's parent, or nil.
func (t *Type) ParentSchema() *spec.Schema {
	if t.Parent == nil {
		return nil
	}
	return t.Parent.Stored
}

func parseRules(typ *Type, section Section) (rules []Rule) {
	if !section.Present() {
		return nil
	}
	scope, err := expr.NewScope(map[string]*spec.Schema{"resource": typ.Stored, "old": typ.Stored, "parent": typ.ParentSchema()})
	if err != nil {
		section.Fault("%v", err)
		return nil
	}
	for _, entry := range section.List() {
		entry.Only("rule", "message", "target")
		rule := Rule{Message: entry.Require("message").Text(), Target: entry.Require("target").Text()}
		if text := entry.Require("rule"); text.Present() {
			if rule.Condition, err = scope.Condition(text.Text()); err != nil {
				text.Fault("%v", err)
			}
		}
		rules = append(rules, rule)
	}
	return rules
}
