function run_program(name, words)
%RUN_PROGRAM Run one of nmt's programs. What it says on standard error becomes an error or a warning.
prefix = fileparts(mfilename('fullpath'));
for level = 1:5  % This file lies in share/nmt/matlab/+nmt/+internal.
    prefix = fileparts(prefix);
end
command = [{fullfile(prefix, 'bin', name)}, words];
if ~exist('OCTAVE_VERSION', 'builtin')
    % Matlab puts its own, older C++ runtime before the system's.
    folders = strsplit(getenv('LD_LIBRARY_PATH'), ':');
    command = [{'env', ['LD_LIBRARY_PATH=' strjoin(folders(~startsWith(folders, matlabroot)), ':')]}, command];
end

[messages, delete_messages] = nmt.internal.temporary_file(); %#ok<ASGLU>
status = system([strjoin(cellfun(@quoted, command, 'UniformOutput', false), ' ') ' </dev/null 2>' quoted(messages)]);
said = strtrim(nmt.internal.read_text(messages));
if status == 2
    error('nmt:usage', '%s', said);
elseif status ~= 0
    error('nmt:failure', '%s\n(%s ended with the status %d)', said, name, status);
elseif ~isempty(said)
    warning('nmt:warning', '%s', said);
end
end

% Within single quotes a shell takes every character as it is, but for the single quote.
function word = quoted(text)
word = ['''' strrep(text, '''', '''\''''') ''''];
end
