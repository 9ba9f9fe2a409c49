/** Every limit on input. `docs/limits.md` explains them. Sizes are in characters unless the name says bytes. */
export const LIMITS = {
  bodyBytes: 8 * 1024 * 1024,
  bodyDepth: 128,
  bodyValues: 200_000,
  /** Of a form, and of any body that needs no credential. */
  smallBodyBytes: 64 * 1024,

  eventsPerBatch: 500,
  eventBytes: 256 * 1024,
  eventDepth: 32,
  eventBlocks: 1000,
  /** A longer string in an event is not refused: it keeps its head and tail. */
  eventText: 64 * 1024,

  /** Of an event for a hosted session, with its images and documents. */
  hostedEventBytes: 6 * 1024 * 1024,
  initialEvents: 50,
  sessionStores: 8,
  contextFacts: 50,
  contextValue: 2000,
  /** Of the log of a session that is forked. */
  forkBytes: 64 * 1024 * 1024,
  /** Of one reply of a model. */
  replyText: 1_000_000,
  replyCalls: 100,
  agentSystem: 100_000,
  agentTools: 128,
  toolDescription: 4096,
  toolSchema: 16_000,
  description: 2048,
  pollWaitSeconds: 25,
  leaseSeconds: 300,

  name: 255,
  path: 4096,
  metadataPairs: 16,
  metadataKey: 64,
  metadataValue: 512,

  memoryBytes: 102_400,
  memoryPathBytes: 1024,
  memoryPathSegments: 20,
  /** A full view lowers a list's limit to this. */
  memoriesInFull: 20,
  storeDescription: 1024,
  /** Longer front matter is not refused: it is read as part of the text. */
  frontMatter: 8192,
  searchQuery: 1000,
  searchTags: 20,
  leastTokenBudget: 200,
  tokenBudget: 100_000,
  turnsAround: 10,
  searchStores: 100,
  embeddedPieces: 32,
  embeddingDimensions: 16_000,

  handoffSummary: 16_000,
  handoffItems: 50,
  handoffItem: 1000,
  handoffFiles: 200,
  gitListItems: 200,

  machinesPerMember: 50,
  harnessesPerReport: 40,

  briefingBytes: 10_000,
  shortestHistoryBytes: 4000,
  historyBytes: 4_000_000,

  changesPerPage: 1000,
  changeWaitSeconds: 55,
  writesPerBatch: 100,
  /** Longer texts count as overlapping, since the time to merge them can grow with the square of this. */
  mergeLines: 5000,
  /** Lines added and removed. The time to find them grows with the square of this. */
  diffEdits: 1000,
  revertedMemories: 1000,
  revertPatches: 100,
  linksPerStore: 10,
  linkDocuments: 200,
  linkRedirects: 5,
  /** Of the text files in a repository's linked folder. */
  linkBytes: 256 * 1024 * 1024,

  descriptorBytes: 64 * 1024,
  /** Models, and patterns in one list. */
  descriptorItems: 200,
  descriptorStores: 8,
  descriptorProbes: 16,
  secrets: 200,
  secretLength: 32_768,

  shortestErasure: 8,
  longestErasure: 8192,
  erasures: 100,
  erasureReportItems: 1000,

  workspacesNamed: 100,
  shortestSignInSeconds: 300,
  longestSignInSeconds: 365 * 86_400,
  /** An MCP client's name and redirect URIs together. */
  oauthClientBytes: 700,
  /** It must fit in a cookie. */
  returnPath: 2000,
  /** Of an answer to a request that the server makes. */
  outboundBytes: 1024 * 1024,
} as const;
