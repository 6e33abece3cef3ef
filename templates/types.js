/**
 * The data that the program puts in a page (render/page/ writes it), as types.
 *
 * Bulk data is a stream of integers, and a Span says where a list is in it. A *row* is a stack, a
 * thread and an owner: the line that answers for it in the leak report. The lightest threads of a
 * process count as one. A *series* is a list of runs, each with two buckets and an amount for some
 * rows.
 *
 * @typedef {[start: number, end: number]} Span
 * @typedef {[first: number, last: number]} Range of time buckets, both included
 * @typedef {"mine" | "package" | "stdlib" | "system" | "reference" | "none"} Origin
 * @typedef {"leaks" | "peak" | "flame" | "functions" | "compare" | "info"} Tab
 */

/**
 * A row of the table in model/metric.c, whose header says what each part means, and its amounts.
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit
 * @property {"none" | "heap" | "samples"} timeline
 * @property {"sum" | "level" | "peak" | "survivors"} rule
 * @property {string} title
 * @property {string} heading
 * @property {string} counts
 * @property {string} whole
 * @property {string} ranged
 * @property {boolean} [unfreed] suppressions apply to it
 * @property {boolean} [byPath]
 * @property {boolean} [signed] its values can be negative
 * @property {Span} [total] series; the peak's is in each Scope
 * @property {Span} [samples] series: what was sampled in each bucket
 * @property {Span} [functions] from before stacks were merged: the distance from the last one's frame, then its own amount and its callees' (value, count)
 * @property {Span} [calls] likewise, for some functions: its frame, 0 for a caller or 1 for a callee, that one's frame, value and count
 */

/**
 * All processes, or one. Each has its own moment of peak.
 * @typedef {object} Scope
 * @property {string} label
 * @property {Span} [peak] series
 * @property {Span} [changes] series: the heap's net change in each bucket
 * @property {Span} [peaks] series: how each bucket's peak differs from that of the one before
 * @property {number[]} [heights] of those peaks
 * @property {number} firstCensus the bucket that has it, or -1
 * @property {number[]} [rss] of one process, by bucket
 */

/**
 * @typedef {object} Site a line of the leak report
 * @property {number} frame
 * @property {string} verdict
 * @property {string} reason
 * @property {number} growth
 * @property {number} perSecond
 * @property {number} left
 * @property {number} blocks
 * @property {number} most
 * @property {number} atPeak
 * @property {boolean} notable
 * @property {"new" | "gone" | "unchanged"} [baseline]
 * @property {{process: number, verdict: string, reason: string, growth: number, perSecond: number}[]} shares
 */

/** @typedef {{style: "note" | "path" | "place" | "gain", label: string, text: string, frame: number}} CardRow see render/card.h */

/**
 * @typedef {object} Finding
 * @property {number} frame that it goes by
 * @property {string} figures
 * @property {number} perSecond
 * @property {number} most
 * @property {CardRow[]} card
 * @property {Span} rows for each: the distance from the last
 * @property {{process: number, growth: number}[]} shares the processes in which it grows
 * @property {string} [fate] since the baseline
 */

/**
 * @typedef {object} Lost
 * @property {string} sentence
 * @property {{frame: number, bytes: number, blocks: number, indirect: boolean}[]} lines
 * @property {number} unlisted
 */

/**
 * What became of a finding of either run.
 * @typedef {object} Cause
 * @property {string} fate
 * @property {number} frame
 * @property {number} kept a frame, or 0
 * @property {boolean} inBaseline it grows only there, and the line numbers are of that run
 * @property {string} figures
 * @property {string} objection
 * @property {number[]} stopped frames that grow only in the baseline
 * @property {number[]} began frames that grow only now
 */

/** @typedef {{headline: string, causes: Cause[], judged: boolean, doubt: string}} Outcome the doubt is about the baseline */

/**
 * @typedef {object} Worker one of several processes
 * @property {number} process
 * @property {string} name its pid, if it has one
 * @property {string} file
 * @property {string} ending "complete", "unmarked", or how it is incomplete
 * @property {string} state the same in words
 * @property {boolean} judged
 * @property {number} endNs
 * @property {number} left
 * @property {number} peak
 */

/** @typedef {{frame: number, bytes: number, blocks: number, around: string}} PeakLine */

/**
 * @typedef {object} Peak
 * @property {PeakLine[]} lines the largest first; at least one
 * @property {number} bytes
 * @property {boolean} isBound
 * @property {number} [timeNs]
 * @property {string} height
 * @property {string} doubt
 * @property {string} rss how it stands to the heap, and why
 */

/**
 * @typedef {object} Leaks
 * @property {Site[]} sites in rank order
 * @property {Finding[]} findings likewise
 * @property {number} unlistedFindings
 * @property {Lost | null} lost
 * @property {Outcome | null} outcome
 * @property {string} metric
 * @property {string} sentence
 * @property {boolean} hasRates the clock is a real one
 * @property {boolean} judged
 * @property {string} doubt why finding nothing that grows would prove nothing; or ""
 * @property {number} left
 * @property {number} suppressed bytes that were left, and are not part of `left`
 * @property {{pattern: string, bytes: number}[]} rules the suppressions that hid them
 * @property {number} unlisted
 * @property {string[]} advice
 */

/**
 * One metric of both runs. Its rows are its stacks.
 * @typedef {object} Comparison
 * @property {Span} stacks
 * @property {Span} before series
 * @property {Span} after series
 * @property {boolean} suppresses some stacks are left out of both
 * @property {Span} functions frame; then own and total (value, count) before, and the same after
 * @property {number} unlisted functions that changed, and are not among those
 * @property {[before: number, after: number]} totals
 */

/**
 * One run over time, in buckets of its own; the parts are as in Scope and Data.
 * @typedef {object} ComparedRun
 * @property {number[]} endsNs
 * @property {number} firstCensus
 * @property {Record<string, Span>} samples by metric
 * @property {Span} [changes]
 * @property {Span} [peaks]
 * @property {number[]} [heights]
 * @property {Span} [lifetimes]
 */

/**
 * Its rows are its stacks, and then the same again for what is suppressed.
 * @typedef {{stacks: Span, before: ComparedRun, after: ComparedRun}} ComparedSeries
 */

/** @typedef {{name: string, facts: [string, string][]}} Capture */

/**
 * @typedef {object} SourceFile
 * @property {string} name
 * @property {Record<number, string>} lines
 * @property {boolean} [newer] than the capture
 */

/**
 * @typedef {object} Data
 * @property {string} version
 * @property {string} title
 * @property {string} run
 * @property {boolean} complete
 * @property {string[]} warnings
 * @property {boolean} filtered by the command's options
 * @property {boolean} allFrames
 * @property {string} allFramesFlag how the command line asks for that
 * @property {{nodes: number, threads: number, snapshots: number, sourceLines: number, functions?: boolean}} merged `functions` says that their tables are cut short
 * @property {{tab: Tab | null, metric: string, inverted: boolean, split: boolean, range?: Range}} opening
 * @property {Span} stacks for each but the empty one: the distance to its parent, and its frame
 * @property {Span} rows for each: the distance from the last row's stack, its thread and its owner
 * @property {Span} frames for each: its function and line
 * @property {[name: string, signature: string, file: number, pack: string, origin: Origin, native: boolean, isMerged: boolean][]} functions
 * @property {SourceFile[]} files
 * @property {number} importsFrame the owner of what imports allocate
 * @property {number} mergedFrame what stands in a stack for the frames that were merged
 * @property {{process: number, label: string}[]} threads
 * @property {{endNs: number, heap: number, rss: number}[]} buckets
 * @property {Span} lifetimes series: the heap's blocks, by the buckets of allocation and of release
 * @property {Metric[]} metrics
 * @property {Scope} all
 * @property {(Scope | null)[]} processes null for one that cannot be chosen; empty if there is only one
 * @property {Leaks | null} leaks
 * @property {Worker[]} workers empty if there is only one process
 * @property {Peak | null} peak
 * @property {{title: string, run: string, metrics: Record<string, Comparison>, series?: ComparedSeries}} [baseline]
 * @property {Capture[]} captures
 * @property {Capture[]} baselineCaptures
 * @property {[least: number, most: number, count: number][]} histogram
 */

export {};
