-- The store's views. docs/store.md describes them.

CREATE VIEW facts AS SELECT name, value FROM fact;

CREATE VIEW timeline AS
SELECT id AS epoch, end_ns / 1e9 AS seconds, heap_bytes, peak_bytes,
       nullif(rss_bytes, 0) AS rss_bytes
FROM epoch;

CREATE VIEW sizes AS SELECT bytes, count FROM size;

CREATE VIEW sites AS
SELECT site.id AS site, frame.function, frame.file, frame.line, frame.kind,
       thread.tid AS thread, thread.name AS thread_name, context.allocator
FROM site
JOIN stack ON stack.id = site.stack_id
JOIN frame ON frame.id = stack.frame_id
JOIN context ON context.id = site.context_id
JOIN thread ON thread.id = context.thread_id;

CREATE VIEW site_frames AS
WITH RECURSIVE walk (site, depth, stack_id) AS (
    SELECT id, 0, stack_id FROM site WHERE stack_id > 0
    UNION ALL
    SELECT site, depth + 1, parent_id FROM walk JOIN stack ON stack.id = walk.stack_id
    WHERE parent_id BETWEEN 1 AND stack.id - 1
)
SELECT site, depth, function, file, line, module, kind, inlined
FROM walk JOIN stack ON stack.id = walk.stack_id JOIN frame ON frame.id = stack.frame_id;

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
SELECT kind, metric_id, epoch,
       json_extract(entry.value, '$[0]') AS site, json_extract(entry.value, '$[1]') AS value,
       json_extract(entry.value, '$[2]') AS count, json_extract(entry.value, '$[3]') AS born
FROM packed CROSS JOIN json_each(packed.entries) AS entry;

CREATE VIEW totals AS
SELECT metric.name AS metric, metric.unit, sites.*, unpacked.value, unpacked.count,
       (WITH RECURSIVE walk (stack_id, text) AS (
            SELECT stack_id, '' FROM site WHERE site.id = unpacked.site
            UNION ALL
            SELECT parent_id, frame.function || ';' || text
            FROM walk JOIN stack ON stack.id = walk.stack_id JOIN frame ON frame.id = frame_id
            WHERE parent_id < stack.id
        ) SELECT substr(text, 1, length(text) - 1) FROM walk WHERE stack_id = 0) AS stack
FROM metric CROSS JOIN unpacked CROSS JOIN sites
WHERE unpacked.epoch IS NULL AND unpacked.kind = 'total' AND metric_id = metric.id
  AND sites.site = unpacked.site;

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
