"""Trees of arguments, the catalog of fields, and the kinds of rule. Knows no resource."""
