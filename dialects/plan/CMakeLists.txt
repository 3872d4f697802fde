eve_tablegen(PlanEnumsIncGen PlanEnums.td
  PlanEnums.h.inc -gen-enum-decls
  PlanEnums.cpp.inc -gen-enum-defs)

eve_tablegen(PlanIncGen PlanOps.td
  PlanDialect.h.inc "-gen-dialect-decls -dialect=plan"
  PlanDialect.cpp.inc "-gen-dialect-defs -dialect=plan"
  PlanAttrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=plan"
  PlanAttrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=plan"
  PlanTypes.h.inc "-gen-typedef-decls -typedefs-dialect=plan"
  PlanTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=plan"
  PlanOps.h.inc -gen-op-decls
  PlanOps.cpp.inc -gen-op-defs)

eve_add_mlir_library(PlanDialect
  PlanDialect.cpp
  PlanOps.cpp
  LINK EveDialect
  DEPENDS PlanEnumsIncGen PlanIncGen)
