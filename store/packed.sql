-- The tables of a packed store: one process, as the pass writes it into the cache. It has no views;
-- schema.sql has the plain rows that people query. Every store of version 1 has most of them too,
-- so a change to them needs a step in migrate.c.
-- Ids count up from 0 without gaps, and a parent's id is smaller than its child's.

CREATE TABLE fact (name TEXT NOT NULL, value TEXT NOT NULL);

CREATE TABLE frame (
    id INTEGER PRIMARY KEY,
    function TEXT, file TEXT, line INTEGER, module TEXT, kind TEXT, inlined INTEGER
);

-- Digits are a blob of numbers in base 256, least digit first. In version 1 they are decimal text.

-- Stacks and sites are pairs of ids, 256 pairs to a block. An id has four digits; eight in version 1.
-- A stack is its parent and its frame. Stack 0 is the empty one, and frame 0 its placeholder.
CREATE TABLE stack_block (id INTEGER PRIMARY KEY, digits TEXT);
-- A site is its stack and its context.
CREATE TABLE site_block (id INTEGER PRIMARY KEY, digits TEXT);

CREATE TABLE thread (id INTEGER PRIMARY KEY, tid INTEGER, name TEXT);

-- A set of labels is its last label and the set before it. Set 0 is empty.
CREATE TABLE label (id INTEGER PRIMARY KEY, parent_id INTEGER, key TEXT, value TEXT, unit TEXT);

CREATE TABLE context (id INTEGER PRIMARY KEY, thread_id INTEGER, allocator TEXT, label_id INTEGER);

-- timeline is 'heap', 'samples' or 'none'.
CREATE TABLE metric (id INTEGER PRIMARY KEY, name TEXT, unit TEXT, timeline TEXT);

CREATE TABLE epoch (
    id INTEGER PRIMARY KEY,
    end_ns INTEGER, heap_bytes INTEGER, peak_bytes INTEGER, rss_bytes INTEGER
);

CREATE TABLE size (bytes INTEGER PRIMARY KEY, count INTEGER);

-- As in schema.sql. Version 1 lacks these two, and they are read only beside the fact censuses.
CREATE TABLE census (
    id INTEGER PRIMARY KEY, process_id INTEGER, time_ns INTEGER, pause_ns INTEGER, flags INTEGER,
    program INTEGER, bytes INTEGER, count INTEGER, lost_bytes INTEGER
);
CREATE TABLE holding (
    census_id INTEGER, site_id INTEGER, flags INTEGER, stack_id INTEGER, type TEXT,
    bytes INTEGER, count INTEGER
);
CREATE INDEX holding_by_census ON holding (census_id);

-- Values by site: up to 512 entries to a row, each a site, a value, a count and, for a lifetime, a
-- birth. A field's digits are one number for each entry, all of one width, to be added to its base.
-- The width may be 0, except for sites. Epochs and births are shifted left by the fact stride_bits.
--   total:    a metric over the whole run; epoch is NULL
--   change:   the net change in an epoch, of the heap (metric 0) or of a sampled metric
--   rise:     the heap's change from the start of an epoch to that epoch's peak
--   high:     a site's change from the start of an epoch to the most that it held in it. Small ones
--             are left out; in no epoch do those add up to more than the fact high_slack_bytes
--   scope_peak: what a site held at its thread's or a label's own peak; metric_id is the level
--   lifetime: blocks freed in that epoch, or never (NULL), by the epoch that allocated them
CREATE TABLE packed (
    epoch INTEGER, kind TEXT, metric_id INTEGER, entries INTEGER,
    site_base INTEGER, value_base INTEGER, count_base INTEGER, born_base INTEGER,
    site_digits TEXT, value_digits TEXT, count_digits TEXT, born_digits TEXT
);
CREATE INDEX packed_by_kind ON packed (kind, epoch, metric_id);
