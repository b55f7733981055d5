//! Global sorts and limits. The order of a fragment's rows is that of its tasks, then that within each.

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use datafusion::common::{DFSchema, DFSchemaRef, plan_err};
use datafusion::error::Result;
use datafusion::logical_expr::{FetchType, Limit, SkipType, Sort, SortExpr};
use ferro_engine::batch::positional;
use ferro_engine::ipc::{self, Compression};
use ferro_engine::plan::{Direction, Expressions, Kind, Partitioning, SortOrder};
use itertools::Itertools;

use crate::arrange::checked_task_count;
use crate::exchange::Stored;
use crate::fragment::Fragment;
use crate::planner::Planner;

/// Up to this size, one task sorts faster than a sample and a range shuffle would let many.
const SINGLE_SORT_BYTES: u64 = 8 << 20;
/// A top-k keeps its rows in memory, so a larger limit sorts everything.
const MAX_TOP_K: usize = 100_000;
const SAMPLES_PER_PARTITION: u64 = 100;
/// A limit tries one task, then this many times as many each round.
const LIMIT_GROWTH: usize = 8;

impl Planner<'_> {
    pub async fn sort(&self, input: Fragment, node: &Sort) -> Result<Fragment> {
        let top_k = node.fetch.filter(|&fetch| fetch <= MAX_TOP_K);
        let sort = |input| self.sort_each_task(input, &node.expr, top_k);
        let sorted = match (input.splits.len(), top_k) {
            (1, _) => sort(input)?,
            (_, Some(_)) => sort(self.gather(sort(input)?).await?)?,
            (_, None) => sort(self.cut_into_ranges(input, &node.expr).await?)?,
        };
        if top_k == node.fetch { Ok(sorted) } else { self.take(sorted, 0, node.fetch).await }
    }

    pub fn sort_each_task(&self, input: Fragment, keys: &[SortExpr], fetch: Option<usize>) -> Result<Fragment> {
        let order = self.order(keys, &input.schema)?;
        let top = || fetch.map(|rows| format!(", first {rows}")).unwrap_or_default();
        let label = format!("Sort [{}]{}", keys.iter().join(", "), top());
        Ok(at_most(input.pipe(Kind::Sort { order, fetch }, label), fetch))
    }

    pub fn order(&self, keys: &[SortExpr], input: &DFSchema) -> Result<SortOrder> {
        Ok(SortOrder {
            keys: self.compile(&keys.iter().map(|key| key.expr.clone()).collect_vec(), input)?,
            directions: keys
                .iter()
                .map(|key| Direction { descending: !key.asc, nulls_first: key.nulls_first })
                .collect(),
        })
    }

    /// No row of a task sorts after any row of the next.
    async fn cut_into_ranges(&self, input: Fragment, keys: &[SortExpr]) -> Result<Fragment> {
        let names = input.schema.clone();
        let stored = self.store(input).await?;
        if stored.bytes <= SINGLE_SORT_BYTES.min(self.limits.partition_bytes) {
            return Ok(stored.read_all(names));
        }
        let partitions = self.partitions_for(stored.bytes as f64);
        Ok(self.read(&self.shuffle_by_range(&stored, &names, keys, partitions).await?, names))
    }

    /// `repartitionByRange`. There are fewer partitions than were asked for if there are fewer keys.
    pub async fn ranges(&self, input: Fragment, keys: &[SortExpr], partitions: Option<usize>) -> Result<Fragment> {
        let Some(partitions) = partitions else { return self.cut_into_ranges(input, keys).await };
        let names = input.schema.clone();
        let ranged =
            self.shuffle_by_range(&self.store(input).await?, &names, keys, checked_task_count(partitions)?).await?;
        Ok(ranged.read((0..ranged.sizes.len().max(1) as u32).map(|partition| partition..partition + 1), names))
    }

    async fn shuffle_by_range(
        &self,
        stored: &Stored,
        names: &DFSchemaRef,
        keys: &[SortExpr],
        partitions: u32,
    ) -> Result<Stored> {
        let (input, order) = (self.read(stored, names.clone()), self.order(keys, names)?);
        let stride = (stored.rows / (u64::from(partitions) * SAMPLES_PER_PARTITION)) as usize;
        let key_schema = positional(order.keys.types()?);
        let sample = input.clone().pipe(Kind::EveryNth { stride }, "Sample".into());
        let sample = sample.then(Kind::Project(order.keys.clone()), key_schema.clone(), String::new());
        let by_keys = SortOrder { keys: Expressions::columns(&key_schema, 0..keys.len()), ..order.clone() };
        let sample = self.gather(sample).await?.pipe(Kind::Sort { order: by_keys, fetch: None }, "Sort".into());
        let sample = concat_batches(&key_schema, &self.collect(sample).await?)?;
        let bounds = ipc::encode(&quantiles(&sample, partitions)?, Compression::None)?.into();
        self.shuffle(input, Partitioning::Range { order, bounds }).await
    }

    pub async fn limit(&self, input: Fragment, node: &Limit) -> Result<Fragment> {
        match (node.get_skip_type()?, node.get_fetch_type()?) {
            (SkipType::Literal(skip), FetchType::Literal(fetch)) => self.take(input, skip, fetch).await,
            _ => plan_err!("LIMIT and OFFSET must be constants"),
        }
    }

    async fn take(&self, input: Fragment, skip: usize, fetch: Option<usize>) -> Result<Fragment> {
        let limit = |input: Fragment, skip, fetch: Option<usize>| {
            let label = format!("Limit {}, skipping {skip}", fetch.map_or("none".into(), |rows| rows.to_string()));
            at_most(input.pipe(Kind::Limit { skip, fetch }, label), fetch)
        };
        let gathered = match fetch.map(|fetch| fetch.saturating_add(skip)) {
            Some(needed) if input.splits.len() > 1 => self.first_tasks(limit(input, 0, Some(needed)), needed).await?,
            _ => self.gather(input).await?,
        };
        Ok(limit(gathered, skip, fetch))
    }

    /// Runs only as many of the first tasks as it takes to get `needed` rows, and gathers those.
    async fn first_tasks(&self, input: Fragment, needed: usize) -> Result<Fragment> {
        let mut tasks = 1;
        loop {
            let prefix = Fragment { splits: input.splits.iter().take(tasks).cloned().collect(), ..input.clone() };
            let stored = self.store(prefix).await?;
            if stored.rows >= needed as u64 || tasks >= input.splits.len() {
                return Ok(stored.read_all(input.schema));
            }
            tasks *= LIMIT_GROWTH;
        }
    }
}

fn at_most(fragment: Fragment, per_task: Option<usize>) -> Fragment {
    let most = per_task.map_or(f64::MAX, |rows| rows as f64 * fragment.splits.len() as f64);
    Fragment { rows: fragment.rows.min(most), ..fragment }
}

/// The rows that cut `sorted` into equal parts.
fn quantiles(sorted: &RecordBatch, parts: u32) -> Result<RecordBatch> {
    let (rows, parts) = (sorted.num_rows() as u64, u64::from(parts));
    let cuts =
        (1..parts).map(|part| (part * rows).div_ceil(parts).saturating_sub(1) as u32).dedup().filter(|_| rows > 0);
    Ok(take_record_batch(sorted, &UInt32Array::from_iter_values(cuts))?)
}
