//! The files that one task writes.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use ferro_functions::SparkError;

use super::format::{Encoder, Encoders, FormatKind};
use super::output::{Output, Outputs};
use super::{Job, StagedFile, task_failed};
use crate::run::Task;

const MOST_OPEN_FILES: usize = 16;
/// What an open file may hold however short memory is, so that row groups do not become tiny.
const LEAST_BUFFER_BYTES: usize = 2 << 20;

pub(crate) struct Files<'a> {
    job: &'a Job,
    task: &'a Task,
    encoders: Encoders,
    outputs: Outputs<'a>,
    /// By folder.
    open: BTreeMap<String, OpenFile>,
    memory: MemoryReservation,
}

struct OpenFile {
    encoder: Box<dyn Encoder>,
    output: Output,
    /// How many files the task has written to the folder before this one.
    number: usize,
    rows: usize,
}

impl<'a> Files<'a> {
    /// `sample` is some of the rows, to choose encodings by.
    pub fn new(job: &'a Job, sample: Option<&RecordBatch>, task: &'a Task) -> Result<Self> {
        let memory = MemoryConsumer::new("open files").register(task.context.memory_pool());
        let encoders = job.write.format.encoders(&job.write.columns, sample)?;
        Ok(Self { job, task, encoders, outputs: Outputs::new(job, task)?, open: BTreeMap::new(), memory })
    }

    /// Whether so many files may be open at once. What they hold cannot be spilled, so it must be a small share.
    pub fn has_room_for(&mut self, count: usize) -> bool {
        let held = self.memory.size();
        let fits = count <= self.open.len().max(1)
            || count <= MOST_OPEN_FILES && self.memory.try_resize(4 * count * self.bytes_per_file()).is_ok();
        self.memory.resize(held);
        fits
    }

    /// Opens a file in `folder` even if there are no rows.
    pub async fn write(&mut self, folder: &str, batch: &RecordBatch) -> Result<()> {
        let (most, mut start) = (self.job.write.most_rows_per_file, 0);
        loop {
            let mut file = match self.open.remove(folder) {
                Some(file) if file.rows < most => file,
                Some(full) => {
                    let number = full.number + 1;
                    self.close(full).await?;
                    self.create(folder, number)?
                }
                None => self.create(folder, 0)?,
            };
            let rows = (batch.num_rows() - start).min(most - file.rows);
            if rows > 0 {
                file.encoder.write(&batch.slice(start, rows)).map_err(|error| self.blame(error))?;
            }
            (file.rows, start) = (file.rows + rows, start + rows);
            self.task.meter.output_rows.add(rows);
            self.outputs.forward(&mut file.output).await?;
            self.open.insert(folder.to_owned(), file);
            if start == batch.num_rows() {
                return self.fit_in_memory().await;
            }
        }
    }

    pub fn is_open(&self, folder: &str) -> bool {
        self.open.contains_key(folder)
    }

    /// Frees what memory it can without closing anything.
    pub async fn flush_all(&mut self) -> Result<()> {
        for file in self.open.values_mut() {
            file.encoder.flush().map_err(|error| task_failed(&self.job.write.location, error))?;
            self.outputs.forward(&mut file.output).await?;
        }
        self.memory.resize(self.open.len() * self.outputs.buffer_bytes());
        Ok(())
    }

    pub async fn close_all(&mut self) -> Result<()> {
        while let Some((_, file)) = self.open.pop_first() {
            self.close(file).await?;
        }
        self.memory.free();
        Ok(())
    }

    pub async fn finish(mut self) -> Result<Vec<StagedFile>> {
        self.close_all().await?;
        let staged = self.outputs.finish().await?;
        self.task.meter.output_bytes.add(staged.iter().map(|file| file.size as usize).sum());
        Ok(staged)
    }

    fn create(&mut self, folder: &str, number: usize) -> Result<OpenFile> {
        let (output, sink) = self.outputs.create(folder.to_owned() + &self.name(number))?;
        let encoder = (self.encoders.open)(sink).map_err(|error| self.blame(error))?;
        Ok(OpenFile { encoder, output, number, rows: 0 })
    }

    fn name(&self, number: usize) -> String {
        if self.job.write.format.kind == FormatKind::Frames {
            return format!("part-{:05}{}", self.task.partition, self.encoders.extension);
        }
        let separator = if self.job.write.partitions.is_empty() { '-' } else { '.' };
        format!("part-{:05}-{}{separator}c{number:03}{}", self.task.partition, self.job.id, self.encoders.extension)
    }

    async fn close(&mut self, file: OpenFile) -> Result<()> {
        file.encoder.finish().map_err(|error| self.blame(error))?;
        Ok(self.outputs.close(file.output).await?)
    }

    /// Ends the largest row groups early while the budget has no room for them.
    async fn fit_in_memory(&mut self) -> Result<()> {
        loop {
            let held = |file: &OpenFile| file.encoder.buffered() + self.bytes_per_file();
            let needed: usize = self.open.values().map(held).sum();
            // As much again is left for the operators that give the rows.
            let fits = self.memory.try_resize(2 * needed).is_ok();
            self.memory.resize(needed);
            let largest = self.open.values_mut().max_by_key(|file| file.encoder.buffered());
            let Some(file) = largest.filter(|file| !fits && file.encoder.buffered() > LEAST_BUFFER_BYTES) else {
                return Ok(());
            };
            file.encoder.flush().map_err(|error| task_failed(&self.job.write.location, error))?;
            self.outputs.forward(&mut file.output).await?;
        }
    }

    fn bytes_per_file(&self) -> usize {
        LEAST_BUFFER_BYTES + self.outputs.buffer_bytes()
    }

    fn blame(&self, error: DataFusionError) -> SparkError {
        let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source()).last();
        let unexplained = || task_failed(&self.job.write.location, cause.unwrap_or(&error));
        SparkError::find(&error).cloned().unwrap_or_else(unexplained)
    }
}
