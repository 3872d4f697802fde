target_sources(EveRuntime PRIVATE
  MetricsLog.cpp
  Profile.cpp
  ProgressView.cpp
  Reporter.cpp
)
