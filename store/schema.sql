-- The tables of a store that is kept or queried. The views (views.sql) are the stable interface.
--
-- Ids count up from 0 without gaps, through the whole store, and a parent's id is smaller than its
-- child's. A process's sites are consecutive, and so are its epochs.

-- path is the capture's, as it was given. offset_ns is how long after the first process it began.
CREATE TABLE process (id INTEGER PRIMARY KEY, path TEXT, offset_ns INTEGER, ending TEXT);

-- A name may repeat.
CREATE TABLE fact (process_id INTEGER, name TEXT NOT NULL, value TEXT NOT NULL);

-- Where the memory or the time went ----------------------------------------------------------------

CREATE TABLE frame (
    id INTEGER PRIMARY KEY,
    function TEXT, file TEXT, line INTEGER, module TEXT, kind TEXT, inlined INTEGER
);

-- A stack is its innermost frame and its caller's stack. Stack 0 is empty, and frame 0 is its frame.
CREATE TABLE stack (id INTEGER PRIMARY KEY, parent_id INTEGER, frame_id INTEGER);

CREATE TABLE thread (id INTEGER PRIMARY KEY, tid INTEGER, name TEXT, process_id INTEGER);

-- A set of labels is its last label and the set before it. Set 0 is empty, and has no row.
CREATE TABLE label (id INTEGER PRIMARY KEY, parent_id INTEGER, key TEXT, value TEXT, unit TEXT);

CREATE TABLE context (id INTEGER PRIMARY KEY, thread_id INTEGER, allocator TEXT, label_id INTEGER);

-- A site is a stack in its context. It belongs to the process of its context's thread.
CREATE TABLE site (id INTEGER PRIMARY KEY, stack_id INTEGER, context_id INTEGER);

-- What was measured, and when ----------------------------------------------------------------------

-- Id 0 is the heap, which only has changes. Ids 1 to 4 are peak, leaks, allocated and temporary, if
-- the store has allocation events. Those that a format states itself follow, from 5.
CREATE TABLE metric (id INTEGER PRIMARY KEY, name TEXT, unit TEXT);

-- The metrics that a process has, in its own order. timeline is 'heap', 'samples' or 'none'.
CREATE TABLE process_metric (process_id INTEGER, metric_id INTEGER, timeline TEXT);

-- The time between two snapshots. end_ns counts from the start of its process. heap_bytes is the
-- heap at its end, peak_bytes the most in it, and rss_bytes the highest sample, or 0.
CREATE TABLE epoch (
    id INTEGER PRIMARY KEY,
    end_ns INTEGER, heap_bytes INTEGER, peak_bytes INTEGER, rss_bytes INTEGER, process_id INTEGER
);

-- How many allocations had a size.
CREATE TABLE size (
    process_id INTEGER, bytes INTEGER, count INTEGER,
    PRIMARY KEY (process_id, bytes)
) WITHOUT ROWID;

-- Values by site. A value and a count of zero have no row ------------------------------------------

-- A metric over the whole run.
CREATE TABLE total (
    metric_id INTEGER, site_id INTEGER, value INTEGER, count INTEGER,
    PRIMARY KEY (metric_id, site_id)
) WITHOUT ROWID;

-- The net change in an epoch, of the heap or of a sampled metric.
CREATE TABLE change (
    metric_id INTEGER, epoch_id INTEGER, site_id INTEGER, value INTEGER, count INTEGER,
    PRIMARY KEY (metric_id, epoch_id, site_id)
) WITHOUT ROWID;

-- The change from the start of an epoch to the moment of the heap's peak in it.
CREATE TABLE rise (
    epoch_id INTEGER, site_id INTEGER, bytes INTEGER, count INTEGER,
    PRIMARY KEY (epoch_id, site_id)
) WITHOUT ROWID;

-- The change from the start of an epoch to the most that the site itself held in it. Small ones are
-- left out; in no epoch do those add up to more than the fact high_slack_bytes.
CREATE TABLE high (
    epoch_id INTEGER, site_id INTEGER, bytes INTEGER, count INTEGER,
    PRIMARY KEY (epoch_id, site_id)
) WITHOUT ROWID;

-- What a site held when its thread (level 0), or the value of its last label (1), of the label before
-- that (2) and so on, was at its own peak, which came in that epoch. The fact scope_levels says how
-- many levels a process has: none if it has one thread and no labels.
CREATE TABLE scope_peak (
    level INTEGER, epoch_id INTEGER, site_id INTEGER, bytes INTEGER, count INTEGER,
    PRIMARY KEY (level, epoch_id, site_id)
) WITHOUT ROWID;

-- Blocks allocated in the epoch born_id and freed in the later epoch died_id, or never (NULL).
CREATE TABLE lifetime (
    died_id INTEGER, site_id INTEGER, born_id INTEGER, bytes INTEGER, count INTEGER
);

-- What held the memory -----------------------------------------------------------------------------

-- time_ns counts from the start of its process, and program its calls of exec. Flags: 1 taken at
-- exit, 2 it tells lost blocks from reachable ones, 4 it followed Python's objects.
CREATE TABLE census (
    id INTEGER PRIMARY KEY, process_id INTEGER, time_ns INTEGER, pause_ns INTEGER, flags INTEGER,
    program INTEGER, bytes INTEGER, count INTEGER, lost_bytes INTEGER
);

-- The blocks of one type, allocated by stack_id, that a path held. The path is the site's stack.
-- Flags: 1 lost, 2 unreachable cycles, 4 a remainder of small paths.
CREATE TABLE holding (
    census_id INTEGER, site_id INTEGER, flags INTEGER, stack_id INTEGER, type TEXT,
    bytes INTEGER, count INTEGER
);

-- Answers, as judged with no flags when the store was written. Reports work out their own ----------

-- One cause of growth: the line that allocates, and the line that probably keeps. Text that is not
-- known is empty.
CREATE TABLE finding (
    rank INTEGER, growth_bytes INTEGER, bytes INTEGER, function TEXT, file TEXT, line INTEGER,
    holder TEXT, kept_function TEXT, kept_file TEXT, kept_line INTEGER
);

-- A leak line, in the order of the leak report.
CREATE TABLE verdict (function TEXT, file TEXT, line INTEGER, verdict TEXT, growth_bytes INTEGER);

-- What one process left at a leak line, and how much it grew there.
CREATE TABLE verdict_share (
    function TEXT, file TEXT, line INTEGER, process_id INTEGER, bytes INTEGER, growth_bytes INTEGER
);

-- In the cache, a digest of the stores that this one was made from. Empty in a kept store.
CREATE TABLE origin (digest TEXT);

-- Indexes come last: they are made once the rows are in.
CREATE INDEX fact_by_process ON fact (process_id);
CREATE INDEX metric_by_process ON process_metric (process_id);
CREATE INDEX epoch_by_process ON epoch (process_id);
CREATE INDEX census_by_process ON census (process_id);
CREATE INDEX holding_by_census ON holding (census_id);
CREATE INDEX change_by_site ON change (site_id);
CREATE INDEX rise_by_site ON rise (site_id);
CREATE INDEX lifetime_by_site ON lifetime (site_id);
CREATE INDEX lifetime_by_death ON lifetime (died_id, site_id);

-- Tells the query planner that there are few metrics, so that it goes through them to find a site's
-- totals. Statistics of the large tables made some joins 40 times slower.
ANALYZE metric;
