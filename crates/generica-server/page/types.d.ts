// The shapes of the server's answers, and of the page's state.

type Verdict = "holds" | "fails" | "unsure";
type Outcome = { status: "ok" | "skipped" | "error"; reason?: string; notes: string[] };

type Assessment = Outcome & {
  rank_model: string | null;
  verdict?: Verdict;
  grounds: "majority" | "distinctive" | "kind" | "rare" | "commonplace" | null;
  verdict_confidence: number | null;
  summary: string;
  prevalence?: number;
  low: number;
  high: number;
  baseline: number | null;
  unfamiliar: boolean;
  members?: Member[];
};

type Exemplar = { text: string; template: string; subtype: string | null; confidence: number };
type Member = { name: string; is_member: boolean | null; prevalence: number | null; verdict: Verdict | null };

type Explanation = Assessment & {
  sense: string | null;
  exceptions: Exemplar[];
  instantiations: Exemplar[];
};

type Piece = { text: string; surprisal: number | null; scored: boolean };

type Strength = Outcome & {
  property: string;
  surprisal: Record<string, number>;
  winner: string;
  margin: number;
  near_tie: boolean;
  implicit: string;
  model: string;
  tokens: Record<string, Piece[]>;
};

/** A generalisation of a document. Only a review gives it flags and what follows them. */
type Claim = {
  start: number;
  end: number;
  text: string;
  context: string;
  flags?: string[];
  reasons?: string[];
  suggestions?: string[];
  source_text?: string | null;
};

type Claims = { results: Claim[]; warnings: string[] };

type Preview = {
  sheets: string[];
  columns: string[];
  text_column: string | null;
  rows: { number: number; cells: string[]; problem: string | null }[];
  warnings: string[];
  fault: string | null;
};

type Progress = { done: number; total: number; download: { name: string; share: number; bytes: number } | null };

/** Work on the server. It has at most one of these, and none before it starts. */
type Job<Value> = { progress?: Progress; fault?: string; value?: Value };
type Post = (path: string, body: BodyInit) => Promise<Response>;

type View = "sentence" | "text" | "file" | "marks";
/** A sentence with the user's corrections, each of which may be empty. */
type Question = { text: string; context: string; property: string; sense: string; members: string };
type NamedBytes = { name: string; bytes: Uint8Array<ArrayBuffer> };
type Summary = { rows: number; skipped: number; errors: number; warnings: string[] };
type Results = NamedBytes & Summary & { from: string; preview: Preview | null; isDownloaded: boolean };

/** How a file is read, by the names of the API's options. */
type Reading = {
  sheet?: string;
  text_column?: string;
  header_row?: string;
  column_names?: string[];
  encoding?: string;
  input_format?: string;
  delimiter?: string;
};

type Item = { generic: string; exemplar: string; kind: string; rank: number; template: string };
type Mark = Item & { answer: "yes" | "no" };

/** What each job gives. */
type Values = {
  senses: { id: string; gloss: string }[];
  assessment: Assessment;
  explanation: Explanation;
  members: Assessment;
  /** With the context, and then without it. */
  strength: Strength[];
  /** The warnings on a document that was opened. */
  opening: string[];
  mined: Claims;
  review: Claims;
  preview: Preview;
  run: Results;
};

type State = { [Slot in keyof Values]: Job<Values[Slot]> } & {
  view: View;
  scrolled: Partial<Record<View, number>>;
  token: string;
  /** Why the token is being asked for. */
  lock: "missing" | "refused" | null;
  notice: { text: string; isFault: boolean } | null;
  question: Question | null;
  recent: Question[];
  draft: { name: string; text: string };
  source: string;
  isReviewing: boolean;
  /** The rewordings that were accepted, by where their claims start. */
  accepted: Record<number, string>;
  upload: NamedBytes | null;
  reading: Reading;
  order: { command: string; format: string };
  marks: Job<Mark[]>;
};
