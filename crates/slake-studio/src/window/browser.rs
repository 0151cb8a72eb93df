//! A field for a path, with a list of files under it. It is the studio's own, since not every desktop has a chooser.

use std::path::{Path, PathBuf};

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Button, Layout, ScrollArea, TextEdit, Ui, vec2};

/// In points.
const LIST_HEIGHT: f32 = 250.0;
const ROW_HEIGHT: f32 = 20.0;

pub struct PathField {
    text: String,
    /// The endings of the files that are listed.
    extensions: Vec<&'static str>,
    /// Whether the path is of a file that is there already. Otherwise its last part is kept from folder to folder.
    is_for_reading: bool,
    listing: Option<Listing>,
    is_new: bool,
    /// Whether a file has been double-clicked.
    pub is_accepted: bool,
}

struct Listing {
    folder: PathBuf,
    /// Whether each is a file, and its name. Folders come first.
    entries: Result<Vec<(bool, String)>, String>,
}

impl Listing {
    fn new(folder: &Path, extensions: &[&str]) -> Self {
        let is_listed = |(is_file, name): &(bool, String)| {
            let ending = name.rsplit('.').next().unwrap_or_default().to_lowercase();
            !name.starts_with('.') && (!is_file || extensions.contains(&&*ending))
        };
        let entries =
            folder.read_dir().map_err(|error| format!("cannot list {}: {error}", folder.display())).map(|all| {
                let named =
                    all.flatten().filter_map(|it| Some((!it.path().is_dir(), it.file_name().into_string().ok()?)));
                let mut entries = Vec::from_iter(named.filter(is_listed));
                entries.sort_by_cached_key(|(is_file, name)| (*is_file, name.to_lowercase()));
                entries
            });
        Self { folder: folder.into(), entries }
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_default()
}

impl PathField {
    /// For a file to read. It begins with a list of this `folder`.
    pub fn to_read(folder: &Path, extensions: Vec<&'static str>) -> Self {
        let listing = Some(Listing::new(&absolute(folder), &extensions));
        Self { text: String::new(), is_for_reading: true, listing, ..Self::to_write(folder, extensions) }
    }

    /// For a file or a folder to write.
    pub fn to_write(path: &Path, extensions: Vec<&'static str>) -> Self {
        let text = absolute(path).display().to_string();
        Self { text, extensions, is_for_reading: false, listing: None, is_new: true, is_accepted: false }
    }

    /// `~` is the home folder, and a relative path starts from the folder that is listed.
    fn path(&self) -> PathBuf {
        let text = self.text.trim().trim_matches('"');
        let path = text
            .strip_prefix("~/")
            .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
            .unwrap_or_else(|| text.into());
        self.listing.as_ref().filter(|_| !text.is_empty()).map_or(path.clone(), |it| it.folder.join(&path))
    }

    /// Returns the path as it stands.
    pub fn show(&mut self, ui: &mut Ui) -> PathBuf {
        ui.horizontal(|ui| {
            let width = if self.is_for_reading { f32::INFINITY } else { 350.0 };
            let mut field =
                TextEdit::singleline(&mut self.text).desired_width(width).hint_text("Pick a file below").show(ui);
            if std::mem::take(&mut self.is_new) {
                field.response.request_focus();
                let all = CCursorRange::two(CCursor::new(0), CCursor::new(self.text.chars().count()));
                field.state.cursor.set_char_range(Some(all));
                field.state.store(ui.ctx(), field.response.id);
            }
            if !self.is_for_reading && ui.selectable_label(self.listing.is_some(), "Browse…").clicked() {
                let path = absolute(&self.path());
                let folder = path.ancestors().skip(1).find(|it| it.is_dir()).filter(|_| self.listing.is_none());
                self.listing = folder.map(|folder| Listing::new(folder, &self.extensions));
            }
        });
        let typed = self.path();
        let typed =
            (self.is_for_reading && self.text.ends_with(std::path::is_separator) && typed.is_dir()).then_some(typed);
        if let Some(folder) = self.show_listing(ui).or(typed) {
            let name = self.path().file_name().filter(|_| !self.is_for_reading).map(|name| folder.join(name));
            self.text = name.unwrap_or_default().display().to_string();
            self.listing = Some(Listing::new(&folder, &self.extensions));
        }
        self.path()
    }

    /// Returns the folder to go to.
    fn show_listing(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let (chosen, mut next) = (self.path(), None);
        let Listing { folder, entries } = self.listing.as_ref()?;
        ui.horizontal(|ui| {
            let places = [("Up", folder.parent().map(PathBuf::from)), ("Home", std::env::home_dir())];
            for (title, place) in places.into_iter().chain([("Start", std::env::current_dir().ok())]) {
                if ui.add_enabled(place.is_some(), Button::new(title)).clicked() {
                    next = place;
                }
            }
            ui.add(eframe::egui::Label::new(folder.display().to_string()).truncate());
        });
        let size = vec2(ui.available_width(), LIST_HEIGHT);
        ui.allocate_ui_with_layout(size, Layout::top_down_justified(Default::default()), |ui| {
            ui.set_min_size(size);
            ui.painter().rect_filled(ui.max_rect(), 3, ui.visuals().extreme_bg_color);
            ui.spacing_mut().item_spacing.y = 0.0;
            let entries = match entries {
                Ok(entries) if entries.is_empty() => return drop(ui.weak(" Nothing here that suits")),
                Ok(entries) => entries,
                Err(error) => return drop(ui.colored_label(ui.visuals().warn_fg_color, error)),
            };
            let list = ScrollArea::vertical().id_salt(folder).auto_shrink(false).max_height(LIST_HEIGHT);
            list.show_rows(ui, ROW_HEIGHT, entries.len(), |ui, rows| {
                for (is_file, name) in &entries[rows] {
                    let (path, text) = (folder.join(name), if *is_file { name.clone() } else { format!("{name}/") });
                    let row =
                        ui.add(Button::selectable(path == chosen, text).truncate().min_size(vec2(0.0, ROW_HEIGHT)));
                    if row.clicked() && *is_file {
                        self.is_accepted = row.double_clicked() && path == chosen && self.is_for_reading;
                        self.text = path.display().to_string();
                    } else if row.clicked() {
                        next = Some(path);
                    }
                }
            });
        });
        next
    }
}
