//! Quantiles of a stage's tasks, and of its executors.

use serde_json::{Value, json};

use super::stages::executor_share;
use super::{NANOS_PER_MILLI, PUSH_SHUFFLE_FIELDS, all, merged};
use crate::store::{Measure, Stage, Work, quantile_of};
use crate::web::request::{Answer, Request, bad_value, not_found};

const MOST_QUANTILES: usize = 101;

pub(super) fn quantiles(request: &Request, default: &str) -> Answer<Vec<f64>> {
    let text = request.text("quantiles").unwrap_or(default);
    let parse = |part: &str| part.trim().parse().ok().filter(|quantile| (0.0..=1.0).contains(quantile));
    let quantiles = text.split(',').map(parse).collect::<Option<Vec<f64>>>().filter(|it| it.len() <= MOST_QUANTILES);
    quantiles.ok_or_else(|| bad_value("quantiles", &format!("up to {MOST_QUANTILES} numbers from 0 to 1"), text))
}

pub(super) fn task_summary(request: &Request) -> Answer {
    let stage = request.stage()?;
    of_tasks(stage, &quantiles(request, "0.05,0.25,0.5,0.75,0.95")?)
        .ok_or_else(|| not_found(format!("No tasks reported metrics for {} / {} yet.", stage.info.id, stage.attempt)))
}

pub(super) fn of_tasks(stage: &Stage, quantiles: &[f64]) -> Option<Value> {
    use Measure::*;
    if stage.work.succeeded == 0 {
        return None;
    }
    let scaled = |measure, unit: u64| -> Value {
        stage.quantiles(measure, quantiles).into_iter().map(|value| value as f64 / unit as f64).collect()
    };
    let (plain, millis) = (|measure| scaled(measure, 1), |measure| scaled(measure, NANOS_PER_MILLI));
    let zeros = json!(vec![0.0; quantiles.len()]);
    let shuffle_read = json!({
        "readBytes": plain(ReadBytes), "readRecords": plain(ReadRecords), "remoteBlocksFetched": plain(RemoteBlocks),
        "localBlocksFetched": plain(LocalBlocks), "totalBlocksFetched": plain(Blocks),
        "fetchWaitTime": millis(FetchWait),
        "remoteBytesRead": plain(RemoteBytes), "remoteBytesReadToDisk": zeros, "remoteReqsDuration": zeros,
        "shufflePushReadMetricsDist": all(PUSH_SHUFFLE_FIELDS, &zeros),
    });
    let measured = json!({
        "quantiles": quantiles, "duration": millis(Duration), "executorDeserializeTime": millis(DeserializeTime),
        "executorRunTime": millis(RunTime), "executorCpuTime": plain(CpuTime), "resultSize": plain(ResultBytes),
        "schedulerDelay": millis(SchedulerDelay), "peakExecutionMemory": plain(PeakMemory),
        "memoryBytesSpilled": plain(MemorySpilled), "diskBytesSpilled": plain(DiskSpilled),
        "inputMetrics": {"bytesRead": plain(InputBytes), "recordsRead": plain(InputRecords)},
        "outputMetrics": {"bytesWritten": plain(OutputBytes), "recordsWritten": plain(OutputRecords)},
        "shuffleReadMetrics": shuffle_read,
        "shuffleWriteMetrics": {
            "writeBytes": plain(WriteBytes), "writeRecords": plain(WriteRecords), "writeTime": plain(WriteTime),
        },
    });
    let absent = ["executorDeserializeCpuTime", "jvmGcTime", "resultSerializationTime", "gettingResultTime"];
    Some(merged([measured, all(&absent, &zeros)]))
}

pub(super) fn of_executors(stage: &Stage, quantiles: &[f64]) -> Value {
    let shares: Vec<_> = stage.by_executor.values().map(executor_share).collect();
    let mut fields = executor_share(&Work::default());
    for (name, field) in fields.as_object_mut().into_iter().flatten() {
        let mut values: Vec<_> = shares.iter().filter_map(|share| share[name].as_u64()).collect();
        *field = quantiles.iter().map(|&quantile| quantile_of(&mut values, quantile) as f64).collect();
    }
    fields["quantiles"] = quantiles.into();
    fields
}
