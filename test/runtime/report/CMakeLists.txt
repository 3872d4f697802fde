eve_add_unit_test(ReportTests
  ReportTest.cpp
  LINK EveTestHarness
)
