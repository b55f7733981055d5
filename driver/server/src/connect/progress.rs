//! The messages behind a client's progress bar.

use ferro_sql::proto::execute_plan_response::ExecutionProgress;
use ferro_sql::proto::execute_plan_response::execution_progress::StageInfo;

use crate::backend::{StageProgress, StagesProgress};

/// Unless no stage has started.
pub(super) fn of(stages: &StagesProgress) -> Option<ExecutionProgress> {
    let stages: Vec<_> = stages.lock().iter().map(|stage| *stage.lock()).collect();
    let describe = |stage: &StageProgress| StageInfo {
        stage_id: stage.stage.0 as i64,
        num_tasks: if stage.done { stage.completed } else { stage.tasks }.into(),
        num_completed_tasks: stage.completed.into(),
        input_bytes_read: stage.input_bytes as i64,
        done: stage.done,
    };
    (!stages.is_empty()).then(|| ExecutionProgress {
        num_inflight_tasks: stages.iter().map(|stage| i64::from(stage.running)).sum(),
        stages: stages.iter().map(describe).collect(),
    })
}
