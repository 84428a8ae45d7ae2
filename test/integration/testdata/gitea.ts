export default async function main() {
  const repository = await tools.git.createCurrentUserRepo({body: {name: "demo", auto_init: true}});
  const target = {owner: "ann", repo: "demo"};

  const filepath = "docs/read me.md";
  const content = btoa(String.fromCharCode(...new TextEncoder().encode("# Démo\n")));
  await tools.git.repoCreateFile({...target, filepath, body: {content, message: "Add a page"}});
  const file = await tools.git.repoGetRawFile({...target, filepath});

  // Writes to one path are sent in order, so the issues get the numbers 1 to 7.
  await Promise.all([..."abcdefg"].map(title => tools.git.issueCreateIssue({...target, body: {title}})));
  const attachment = await tools.git.issueCreateIssueAttachment({
    ...target, index: 1, body: {attachment: {filename: "data.zip", data: new Uint8Array([80, 75, 0, 255])}},
  });

  const pageSizes: number[] = [];
  const titles: string[] = [];
  for (let page = 1; ; page++) {
    const issues = await tools.git.issueListIssues({...target, page, limit: 3});
    if (issues.length === 0) break;
    pageSizes.push(issues.length);
    titles.push(...issues.map(issue => `${issue.number}:${issue.title}`));
  }
  const {headers} = await tools.git.issueListIssues.raw({...target, limit: 1});
  const missing = await tools.git.repoGet({...target, repo: "absent"}).catch(error => error.status);

  return {
    repository: repository.full_name, file, attachment: [attachment.name, attachment.size], pageSizes, titles,
    total: headers["x-total-count"], missing,
  };
}
