-- The store's views. docs/store.md describes them.
--
-- SQLite cannot take a condition such as `site = 7` into a recursive view, and would walk every
-- stack. So a walk is a subquery for one site, and json_each() turns its result into rows. A walk
-- only goes to smaller ids, so it ends in a damaged store too.

CREATE VIEW facts AS SELECT name, value FROM fact;

CREATE VIEW timeline AS
SELECT epoch.id AS epoch, (offset_ns + end_ns) / 1e9 AS seconds, heap_bytes, peak_bytes,
       nullif(rss_bytes, 0) AS rss_bytes
FROM epoch JOIN process ON process.id = epoch.process_id;

CREATE VIEW sizes AS SELECT bytes, sum(count) AS count FROM size GROUP BY bytes;

CREATE VIEW sites AS
SELECT site.id AS site, frame.function, frame.file, frame.line, frame.kind,
       thread.tid AS thread, thread.name AS thread_name, context.allocator
FROM site
JOIN stack ON stack.id = site.stack_id
JOIN frame ON frame.id = stack.frame_id
JOIN context ON context.id = site.context_id
JOIN thread ON thread.id = context.thread_id;

CREATE VIEW site_frames AS
SELECT site.id AS site, walked.key AS depth, function, file, line, module, kind, inlined
FROM site
CROSS JOIN json_each((
    WITH RECURSIVE walk (id, parent_id, frame_id) AS (
        SELECT * FROM stack WHERE id = site.stack_id AND id > 0
        UNION ALL
        SELECT stack.* FROM walk JOIN stack ON stack.id = walk.parent_id
        WHERE walk.parent_id BETWEEN 1 AND walk.id - 1
    ) SELECT json_group_array(frame_id) FROM walk
)) AS walked
CROSS JOIN frame ON frame.id = walked.value;

CREATE VIEW site_labels AS
SELECT site.id AS site, label.key, label.value, label.unit
FROM site
CROSS JOIN context ON context.id = site.context_id AND context.label_id > 0
CROSS JOIN json_each((
    WITH RECURSIVE walk (id) AS (
        SELECT context.label_id
        UNION ALL
        SELECT parent_id FROM walk JOIN label USING (id) WHERE parent_id BETWEEN 1 AND walk.id - 1
    ) SELECT json_group_array(id) FROM walk
)) AS walked
CROSS JOIN label ON label.id = walked.value;

CREATE VIEW totals AS
SELECT metric.name AS metric, metric.unit, sites.*, total.value, total.count,
       (WITH RECURSIVE walk (next_id, last_id, text) AS (
            SELECT stack_id, stack_id + 1, '' FROM site WHERE site.id = total.site_id
            UNION ALL
            SELECT stack.parent_id, next_id, frame.function || ';' || text
            FROM walk JOIN stack ON stack.id = next_id JOIN frame ON frame.id = stack.frame_id
            WHERE next_id BETWEEN 1 AND last_id - 1
        ) SELECT substr(text, 1, length(text) - 1) FROM walk WHERE next_id = 0) AS stack
FROM metric
JOIN total ON total.metric_id = metric.id
JOIN sites ON sites.site = total.site_id;

CREATE VIEW peak AS
SELECT site, function, file, line, kind, thread, thread_name, allocator, value AS bytes, count, stack
FROM totals WHERE metric = 'peak';

CREATE VIEW leaks AS
SELECT site, function, file, line, kind, thread, thread_name, allocator, value AS bytes, count, stack
FROM totals WHERE metric = 'leaks';

CREATE VIEW lifetimes AS
SELECT site_id AS site, born_id AS born, died_id AS died, count, bytes FROM lifetime;

CREATE VIEW changes AS
SELECT metric.name AS metric, epoch_id AS epoch, site_id AS site, value, count
FROM metric JOIN change ON change.metric_id = metric.id;

CREATE VIEW rises AS SELECT epoch_id AS epoch, site_id AS site, bytes, count FROM rise;

CREATE VIEW censuses AS
SELECT census.id AS census, process_id AS process, (offset_ns + time_ns) / 1e9 AS seconds,
       pause_ns / 1e9 AS pause_seconds, flags & 1 AS at_exit, bytes, count,
       CASE WHEN flags & 2 THEN lost_bytes END AS lost_bytes
FROM census JOIN process ON process.id = census.process_id;

-- A step's module is the path before it. This joins the two as census_step_text() does.
CREATE VIEW holders AS
SELECT census_id AS census, site_id AS site,
       step.module || CASE WHEN step.module = '' OR instr('.[{', substr(step.function, 1, 1))
                           THEN '' ELSE ' → ' END || step.function AS path,
       nullif(type, '') AS type, bytes, count, flags & 1 AS lost, flags >> 1 & 1 AS cycles,
       made.function, made.file, made.line,
       (WITH RECURSIVE walk (next_id, last_id, text) AS (
            SELECT holding.stack_id, holding.stack_id + 1, ''
            UNION ALL
            SELECT stack.parent_id, next_id, frame.function || ';' || text
            FROM walk JOIN stack ON stack.id = next_id JOIN frame ON frame.id = stack.frame_id
            WHERE next_id BETWEEN 1 AND last_id - 1
        ) SELECT substr(text, 1, length(text) - 1) FROM walk WHERE next_id = 0) AS stack
FROM holding
JOIN site ON site.id = holding.site_id
JOIN stack AS steps ON steps.id = site.stack_id
JOIN frame AS step ON step.id = steps.frame_id
JOIN stack AS calls ON calls.id = holding.stack_id
JOIN frame AS made ON made.id = calls.frame_id;

CREATE VIEW findings AS
SELECT rank, growth_bytes, bytes, function, file, line, nullif(holder, '') AS holder,
       nullif(kept_function, '') AS kept_function, nullif(kept_file, '') AS kept_file,
       nullif(kept_line, 0) AS kept_line
FROM finding;

CREATE VIEW verdicts AS SELECT function, file, line, verdict, growth_bytes FROM verdict;

-- Which process a row belongs to.

CREATE VIEW process_facts AS SELECT process_id AS process, name, value FROM fact;

CREATE VIEW processes AS
SELECT id AS process,
       (SELECT value + 0 FROM fact WHERE process_id = process.id AND name = 'pid') AS pid,
       (SELECT value FROM fact WHERE process_id = process.id AND name = 'capture_name') AS capture,
       (SELECT value FROM fact WHERE process_id = process.id AND name = 'command') AS command,
       ending, offset_ns / 1e9 AS start_seconds,
       (SELECT offset_ns + max(end_ns) FROM epoch WHERE process_id = process.id) / 1e9
           AS end_seconds,
       (SELECT value + 0 FROM fact WHERE process_id = process.id AND name = 'peak_bytes')
           AS peak_bytes,
       (SELECT value + 0 FROM fact WHERE process_id = process.id AND name = 'leaked_bytes')
           AS leaked_bytes
FROM process;

CREATE VIEW process_sites AS
SELECT thread.process_id AS process, site.id AS site
FROM site
JOIN context ON context.id = site.context_id
JOIN thread ON thread.id = context.thread_id;

CREATE VIEW process_epochs AS SELECT process_id AS process, id AS epoch FROM epoch;

CREATE VIEW process_sizes AS SELECT process_id AS process, bytes, count FROM size;

CREATE VIEW process_verdicts AS
SELECT process_id AS process, function, file, line, bytes, growth_bytes FROM verdict_share;
