-- The store's views. docs/store.md describes them.

CREATE VIEW facts AS SELECT name, value FROM fact;

CREATE VIEW timeline AS
SELECT id AS epoch, end_ns / 1e9 AS seconds, heap_bytes, peak_bytes,
       nullif(rss_bytes, 0) AS rss_bytes
FROM epoch;

CREATE VIEW sizes AS SELECT bytes, count FROM size;

CREATE VIEW site AS
WITH RECURSIVE place (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM place WHERE n < 255)
SELECT id * 256 + n AS id,
       substr(CAST(digits AS BLOB), n * 16 + 1, 8) + 0 AS stack_id,
       substr(CAST(digits AS BLOB), n * 16 + 9, 8) + 0 AS context_id
FROM site_block CROSS JOIN place WHERE n * 16 < length(CAST(digits AS BLOB));

CREATE VIEW sites AS
SELECT site.id AS site, frame.function, frame.file, frame.line, frame.kind,
       thread.tid AS thread, thread.name AS thread_name, context.allocator
FROM site
CROSS JOIN stack_block AS block ON block.id = stack_id / 256
CROSS JOIN frame ON frame.id = substr(CAST(block.digits AS BLOB), stack_id % 256 * 16 + 9, 8) + 0
CROSS JOIN context ON context.id = site.context_id
CROSS JOIN thread ON thread.id = context.thread_id;

CREATE VIEW site_frames AS
WITH RECURSIVE walk (site, depth, frame_id, next_id, last_id) AS (
    SELECT id, -1, 0, stack_id, stack_id + 1 FROM site
    UNION ALL
    SELECT site, depth + 1,
           substr(CAST(block.digits AS BLOB), next_id % 256 * 16 + 9, 8) + 0,
           substr(CAST(block.digits AS BLOB), next_id % 256 * 16 + 1, 8) + 0, next_id
    FROM walk JOIN stack_block AS block ON block.id = next_id / 256
    WHERE next_id BETWEEN 1 AND last_id - 1
)
SELECT site, depth, function, file, line, module, kind, inlined
FROM walk JOIN frame ON frame.id = walk.frame_id WHERE depth >= 0;

CREATE VIEW site_labels AS
WITH RECURSIVE walk (context_id, label_id) AS (
    SELECT id, label_id FROM context WHERE label_id > 0
    UNION ALL
    SELECT context_id, parent_id FROM walk JOIN label ON label.id = walk.label_id
    WHERE parent_id BETWEEN 1 AND label.id - 1
)
SELECT site.id AS site, key, value, unit
FROM walk JOIN label ON label.id = walk.label_id JOIN site USING (context_id);

CREATE VIEW unpacked AS
WITH field AS (
    SELECT kind, metric_id, epoch, entries, site_base, value_base, count_base, born_base,
           ifnull((SELECT value + 0 FROM fact WHERE name = 'stride_bits'), 0) AS bits,
           CAST(site_digits AS BLOB) AS s, CAST(value_digits AS BLOB) AS v,
           CAST(count_digits AS BLOB) AS c, CAST(born_digits AS BLOB) AS b
    FROM packed
)
SELECT kind, metric_id, epoch >> bits AS epoch, epoch AS indexed_epoch,
       site_base + ifnull(substr(s, key * length(s) / entries + 1, length(s) / entries), 0) AS site,
       value_base + ifnull(substr(v, key * length(v) / entries + 1, length(v) / entries), 0) AS value,
       count_base + ifnull(substr(c, key * length(c) / entries + 1, length(c) / entries), 0) AS count,
       (born_base + ifnull(substr(b, key * length(b) / entries + 1, length(b) / entries), 0))
           >> bits AS born
FROM field -- json_each() only counts: its keys are 0 to entries - 1
CROSS JOIN json_each('[0' || replace(hex(zeroblob(min(entries, 512) - 1)), '00', ',0') || ']');

CREATE VIEW totals AS
WITH entry AS (
    SELECT metric.name AS metric, metric.unit, site, value, count,
           substr(CAST(block.digits AS BLOB), site % 256 * 16 + 1, 8) + 0 AS stack_id,
           substr(CAST(block.digits AS BLOB), site % 256 * 16 + 9, 8) + 0 AS context_id
    FROM metric CROSS JOIN unpacked CROSS JOIN site_block AS block ON block.id = site / 256
    WHERE indexed_epoch IS NULL AND unpacked.kind = 'total' AND metric_id = metric.id
)
SELECT metric, unit, site, frame.function, frame.file, frame.line, frame.kind,
       thread.tid AS thread, thread.name AS thread_name, context.allocator, value, count,
       (WITH RECURSIVE walk (next_id, last_id, text) AS (
            SELECT stack_id, stack_id + 1, ''
            UNION ALL
            SELECT substr(CAST(step.digits AS BLOB), next_id % 256 * 16 + 1, 8) + 0, next_id,
                   caller.function || ';' || text
            FROM walk JOIN stack_block AS step ON step.id = next_id / 256
            JOIN frame AS caller
              ON caller.id = substr(CAST(step.digits AS BLOB), next_id % 256 * 16 + 9, 8) + 0
            WHERE next_id BETWEEN 1 AND last_id - 1
        ) SELECT substr(text, 1, length(text) - 1) FROM walk WHERE next_id = 0) AS stack
FROM entry
CROSS JOIN stack_block AS block ON block.id = stack_id / 256
CROSS JOIN frame ON frame.id = substr(CAST(block.digits AS BLOB), stack_id % 256 * 16 + 9, 8) + 0
CROSS JOIN context ON context.id = context_id
CROSS JOIN thread ON thread.id = context.thread_id;

CREATE VIEW peak AS
SELECT site, function, file, line, kind, thread, thread_name, allocator, value AS bytes, count, stack
FROM totals WHERE metric = 'peak';

CREATE VIEW leaks AS
SELECT site, function, file, line, kind, thread, thread_name, allocator, value AS bytes, count, stack
FROM totals WHERE metric = 'leaks';

CREATE VIEW lifetimes AS
SELECT site, born, epoch AS died, count, value AS bytes FROM unpacked WHERE kind = 'lifetime';

CREATE VIEW changes AS
SELECT coalesce((SELECT name FROM metric WHERE id = metric_id), 'heap') AS metric,
       epoch, site, value, count
FROM unpacked WHERE kind = 'change';

CREATE VIEW rises AS
SELECT epoch, site, value AS bytes, count FROM unpacked WHERE kind = 'rise';
