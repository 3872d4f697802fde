target_sources(EveRuntime PRIVATE
  Buffers.cpp
  EntryCopies.cpp
  Evaluate.cpp
  Sampler.cpp
  Stepper.cpp
  Trainer.cpp
)
