// Takes the place of main.cpp in ROCprof Compute Viewer 0.2.0. It opens a viewer folder in the viewer's own window,
// saves a picture of that, and prints the waves, their instructions and the listing's hits as the viewer read them.

#include <QApplication>
#include <iostream>

#include "data/datastore.h"
#include "data/input_detector.h"
#include "data/wavemanager.h"
#include "mainwindow.h"

int main(int argc, char* argv[]) {
    QApplication application(argc, argv);
    const std::string folder = argv[1];
    MainWindow window("");
    const auto loaded = window.LoadInputForTests(detectInput(folder), folder);
    if (loaded.status != MainWindow::LoadStatus::Success) {
        std::cerr << loaded.message.toStdString() << "\n";
        return 1;
    }
    window.resize(1600, 1000);
    window.show();
    application.processEvents();
    window.grab().save(argv[2]);

    size_t waves = 0, instructions = 0, hits = 0;
    DataStore& store = *window.data_store;
    store.forEachWave([&](const DataStore::WaveCoordinate&, const WaveEntry& entry) {
        waves += 1;
        instructions += store.getWave(entry)->tokens.size();
    });
    for (const CodeData& row : store.code) hits += row.line->hitcount;
    std::cout << "\n" << waves << " " << instructions << " " << hits << "\n";
}
