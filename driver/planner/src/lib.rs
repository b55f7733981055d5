//! Join order, physical planning, stage cutting and re-planning between stages.
